// The Schedule view: the same streams under each procedure.

import { gpuFields, post, Problem } from "./api.js";
import { html } from "./dom.js";
import { isHardware, otherModel, scheduleDisagreement } from "./models.js";
import { timeline } from "./timeline.js";
import { bar, chooser, command, copyable, later, loopTable, table, warnings } from "./widgets.js";
import { causes, count, number } from "./words.js";

const procedures = ["sequential", "round_robin", "cooperative", "priority", "search"];
const shownRows = 500;

/** @param {(index: number) => string} line */
const four = (line) => [0, 1, 2, 3].map(line).join("\n");

/** @type {View} */
export const schedule = {
  route: "/schedule",
  example: {
    arch: "gfx950", model: "hardware",
    instructions: [
      four((i) => `{"text": "ds_read_b128 v[${8 + 4 * i}:${11 + 4 * i}], v5", "address": "64*lane"}`) + "\n" + four((i) => `v_add_f32 v6, v6, v${8 + 4 * i}`),
      four((i) => `v_mfma_f32_32x32x2_f32 a[${16 * i}:${16 * i + 15}], v0, v1, a[${16 * i}:${16 * i + 15}]`),
      four((i) => `v_mul_f32 v${30 + i}, v2, v${30 + i}`),
    ],
  },
  choices: ["procedure"],

  async answer(values, signal, panel) {
    const texts = values.getAll("instructions").map(numberedLines);
    const streams = texts.map((lines, stream) => ({ instructions: lines.map((line) => entry(line, stream)) }));
    const options = { ...gpuFields(values), allow_shared_registers: values.get("allow_shared_registers") ? true : undefined };
    const calls = procedures.map((procedure) => ({ path: this.route, body: { ...options, procedure, streams } }));
    const outcomes = await Promise.allSettled(calls.map((call) => post(call, signal)));

    // One procedure may refuse what the others take, as when its order runs into a lock.
    const answered = outcomes.flatMap((outcome, index) =>
      outcome.status === "fulfilled" ? [{ name: procedures[index], call: calls[index], reply: /** @type {ScheduleReply} */ (outcome.value) }] : []);
    const refusals = outcomes.flatMap((outcome, index) => (outcome.status === "rejected" ? [{ name: procedures[index], error: withLines(outcome.reason, texts) }] : []));
    if (answered.length === 0) throw refusals[0].error;

    const totals = answered.map(({ reply }) => reply.total_cycles);
    const least = Math.min(...totals), most = Math.max(...totals), best = totals.indexOf(least);
    const listed = answered.map(({ name, reply }) => ({
      key: name,
      label: [
        html("span", {}, html("code", {}, name), html("small", {}, count(reply.total_cycles, "cycle"), reply.total_cycles === least && html("b", {}, " · best"))),
        timeline(reply, streams.length, most),
      ],
    }));

    /** @param {number} index */
    function show(index) {
      const { name, call, reply } = answered[index], model = values.get("model");
      const other = post({ ...call, body: { ...call.body, model: otherModel(model) } }, signal).catch(() => undefined);
      const disagreement = other.then((theirs) => [theirs && (isHardware(model) ? scheduleDisagreement(reply, theirs) : scheduleDisagreement(theirs, reply))]);
      return [later("", disagreement), ...details(name, reply), command(call)];
    }
    return {
      headline: least === most
        ? `Every procedure takes ${count(least, "cycle")}.`
        : `${answered[best].name} takes ${count(least, "cycle")}, against ${number(most)} for ${answered[totals.indexOf(most)].name}.`,
      body: [
        html("p", { class: "hint" }, html("b", { class: "key" }), " is an instruction issuing; ",
          html("b", { class: "key stall" }), " is the stall before it."),
        warnings(refusals.map(({ name, error }) => ({ code: name, message: `${name}: ${error.message}` }))),
        chooser("procedure", listed, show, { panel, first: best, title: "Procedure" }),
      ],
    };
  },
};

/** @param {string} text */
function numberedLines(text) {
  return text.split("\n").map((line, index) => ({ text: line.trim(), line: index + 1 })).filter((line) => line.text);
}

/**
 * @param {{text: string, line: number}} source
 * @param {number} stream
 */
function entry({ text, line }, stream) {
  try {
    return text.startsWith("{") ? JSON.parse(text) : text;
  } catch (error) {
    throw new Problem([{ pointer: `/streams/${stream}`, line, detail: /** @type {Error} */ (error).message }]);
  }
}

/**
 * The service counts entries, and the form shows lines, blank ones included.
 * @param {Error} error
 * @param {{line: number}[][]} texts
 */
function withLines(error, texts) {
  if (!(error instanceof Problem)) return error;
  return new Problem(error.faults.map((fault) => {
    const [, stream, index] = fault.pointer.match(/^\/streams\/(\d+)\/instructions\/(\d+)/) ?? [];
    const withoutOwnPlace = fault.detail.replace(`stream ${stream}, index ${index}, `, "");
    const detail = withoutOwnPlace.replace(/stream (\d+), index (\d+)/g, (_, other, at) => `stream ${other}, line ${texts[other]?.[at]?.line}`);
    return { ...fault, detail, line: stream ? texts[Number(stream)][Number(index)].line : fault.line };
  }));
}

/**
 * @param {string} name
 * @param {ScheduleReply} reply
 */
function details(name, { rows, loops, assembly }) {
  const shown = rows.slice(0, shownRows);
  const longestStall = shown.reduce((most, row) => Math.max(most, row.stall_cycles), 0);
  return [
    html("h3", {}, `The order under ${name}`, rows.length > shownRows && `: the first ${shownRows} of ${number(rows.length)} entries`),
    warnings(shown.flatMap((row) => (row.warnings ?? []).map(({ code, message }) => ({ code, message: `${row.text || "A wait"}: ${message}` })))),
    table("Order", ["Cycle", "Stream", "Instruction", "Waits for", "Stall cycles", "Cause"], shown.map((row) => [
      row.start_cycle,
      row.stream,
      html("code", {}, row.text),
      html("small", {}, Object.entries(row.wait).map(([counter, most]) => `${counter} ≤ ${most}`).join(", ")),
      row.stall_cycles > 0 && bar(row.stall_cycles, longestStall, "bad"),
      html("small", {}, row.cause && causes[row.cause]),
    ])),
    loopTable(loops, (loop) => loop.label),
    copyable("The code, with its waits and nops", assembly),
  ];
}

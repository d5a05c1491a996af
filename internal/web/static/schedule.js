// The Schedule view: the same streams under each procedure.

import { gpuFields, post, Problem } from "./api.js";
import { html } from "./dom.js";
import { timeline } from "./timeline.js";
import { chooser, command, copyable, loopTable, stallBar, table, warnings } from "./widgets.js";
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

  async answer(values, signal) {
    const texts = values.getAll("instructions").map(numberedLines);
    const streams = texts.map((lines, stream) => ({ instructions: lines.map((line) => entry(line, stream)) }));
    const calls = procedures.map((procedure) => ({ path: this.route, body: { ...gpuFields(values), procedure, streams } }));
    const outcomes = await Promise.allSettled(calls.map((call) => post(call, signal)));

    // One procedure may refuse what the others take, as when its order runs into a lock.
    const answered = outcomes.flatMap((outcome, index) =>
      outcome.status === "fulfilled" ? [{ name: procedures[index], call: calls[index], reply: /** @type {ScheduleReply} */ (outcome.value) }] : []);
    const refusals = outcomes.flatMap((outcome, index) => (outcome.status === "rejected" ? [{ name: procedures[index], error: outcome.reason }] : []));
    if (answered.length === 0) throw withLines(refusals[0].error, texts);

    const totals = answered.map(({ reply }) => reply.total_cycles);
    const least = Math.min(...totals), most = Math.max(...totals), best = totals.indexOf(least);
    const labels = answered.map(({ name, reply }) => [
      html("span", {}, html("code", {}, name), html("small", {}, count(reply.total_cycles, "cycle"), reply.total_cycles === least && html("b", {}, " · best"))),
      timeline(reply, streams.length, Math.max(most, 1)),
    ]);
    return {
      headline: least === most
        ? `Every procedure takes ${count(least, "cycle")}.`
        : `${answered[best].name} takes ${count(least, "cycle")}, against ${number(most)} for ${answered[totals.indexOf(most)].name}.`,
      body: [
        html("p", { class: "hint" }, "Time runs to the right, with one lane for each stream, from 0 at the top. ", html("b", { class: "key" }), " is an instruction issuing; ",
          html("b", { class: "key stall" }), " is the stall before it."),
        warnings(refusals.map(({ name, error }) => ({ code: name, message: `${name}: ${error.message}` }))),
        chooser("procedure", labels, (index) => [...details(answered[index].name, answered[index].reply), command(answered[index].call)], best),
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
    return stream ? { ...fault, line: texts[Number(stream)][Number(index)].line } : fault;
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
      stallBar(row.stall_cycles, longestStall),
      html("small", {}, row.cause && causes[row.cause]),
    ])),
    loopTable(loops, (loop) => loop.label),
    copyable("The code, with its waits and nops", assembly),
  ];
}

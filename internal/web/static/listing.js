// A kernel's lines as they were sent, with their stalls and findings, a page at a time.

import { find, html, replace } from "./dom.js";
import { scroller, stallBar } from "./widgets.js";
import { causes, number } from "./words.js";

const pageLines = 500;

/** @param {Finding} finding */
export function badge({ severity, kind }) {
  return html("span", { class: `badge ${severity}` }, kind);
}

/** @param {Finding} finding */
export function explanation({ text, fix, source }) {
  return html("span", {}, text,
    fix && html("span", {}, " Fix: ", html("code", { class: "fix" }, fix.trim())),
    source && html("small", {}, ` ${source.file}:${source.line}`));
}

/**
 * @param {string[]} lines of the whole file
 * @param {Kernel} kernel
 * @param {Finding[]} findings
 * @param {(instruction: LDSInstruction) => void} showBanks
 */
export function listing(lines, kernel, findings, showBanks) {
  // A macro puts several instructions on one line.
  const steps = Map.groupBy(kernel.rows, (step) => step.line);
  const notes = Map.groupBy(findings.filter(({ kind }) => kind !== "stall"), (finding) => finding.line);
  const mapped = Map.groupBy(kernel.lds.filter(({ status }) => status === "known" || status === "assumed"), (one) => one.line);
  const stallAt = (/** @type {number} */ line) => (steps.get(line) ?? []).reduce((sum, step) => sum + step.stall_cycles, 0);
  const used = [...steps.keys(), ...notes.keys()].sort((a, b) => a - b);
  const first = used[0] ?? 1, last = used.at(-1) ?? lines.length;
  const longestStall = used.reduce((most, line) => Math.max(most, stallAt(line)), 0);
  const element = html("div", { class: "listing" });

  /** @param {number} line */
  function row(line) {
    const why = new Set(steps.get(line)?.flatMap(({ cause }) => (cause ? [causes[cause]] : [])));
    const inLoop = kernel.loops.some((loop) => loop.first_line <= line && line <= loop.last_line);
    return html("tr", { "data-line": line, tabindex: -1, class: inLoop && "in-loop" },
      html("th", { scope: "row", class: "number" }, line),
      html("td", {},
        html("code", {}, lines[line - 1]),
        ...(mapped.get(line) ?? []).map((one) =>
          html("button", { type: "button", title: one.text, "aria-label": `Bank map of line ${line}`, click: () => showBanks(one) }, "bank map")),
        ...(notes.get(line) ?? []).map((finding) => html("p", {}, badge(finding), " ", explanation(finding)))),
      html("td", {}, stallBar(stallAt(line), longestStall), why.size > 0 && html("small", {}, [...why].join(", "))));
  }

  /** @param {number} line */
  function turnTo(line) {
    const start = line - ((line - first) % pageLines), end = Math.min(start + pageLines - 1, last);
    const turn = (/** @type {string} */ label, /** @type {number} */ to) => html("button", { type: "button", click: () => goTo(to) }, label);
    replace(element, [
      start > first && turn(`Back to line ${number(start - 1)}`, start - 1),
      scroller("Listing", html("table", {},
        html("thead", {}, html("tr", {}, html("th", { class: "number" }, "Line"), html("th", {}, "Code"), html("th", {}, "Stall cycles"))),
        html("tbody", {}, ...Array.from({ length: end - start + 1 }, (_, index) => row(start + index))))),
      end < last && turn(`On to lines ${number(end + 1)}–${number(last)}`, end + 1),
    ]);
  }

  /** @param {number} line */
  function goTo(line) {
    const shown = Math.min(Math.max(line, first), last);
    turnTo(shown);
    const target = find(element, `[data-line="${shown}"]`);
    target.scrollIntoView({ block: "center" });
    target.focus({ preventScroll: true });
  }

  turnTo(first);
  return { element, goTo };
}

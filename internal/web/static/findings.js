// Gathers what was found in a kernel into one list.

import { causes, count } from "./words.js";

/**
 * Worst first: what can give wrong results, then what costs most cycles, then notes.
 * @param {Kernel} kernel
 * @returns {Finding[]}
 */
export function findingsOf(kernel) {
  const ranks = ["error", "cost", "note"];
  return [...waits(kernel), ...hazards(kernel), ...conflicts(kernel), ...stalls(kernel)].sort((a, b) =>
    ranks.indexOf(a.severity) - ranks.indexOf(b.severity) || (b.cycles ?? 0) - (a.cycles ?? 0) || a.line - b.line);
}

/** @param {string} [fix] */
function remedy(fix) {
  return fix ? ` Fix: ${fix}` : "";
}

/** @type {(kernel: Kernel) => Finding[]} */
const waits = (kernel) => kernel.waits.map(({ line, kind, message, fix }) => ({
  line, kind: `${kind.replace("_", " ")} wait`, severity: kind === "missing" ? "error" : "note", text: `${message}.${remedy(fix)}`,
}));

/** @type {(kernel: Kernel) => Finding[]} */
const hazards = (kernel) => kernel.hazards.map(({ line, producer_line: producer, nops, fix }) => ({
  line, kind: "hazard", severity: "error", text: `Needs ${count(nops, "more wait state")} after line ${producer}.${remedy(fix)}`,
}));

/** @type {(kernel: Kernel) => Finding[]} */
const conflicts = (kernel) => kernel.lds.flatMap(({ line, status, reason, ways, conflict_cycles: cycles }) => {
  /** @type {Finding[]} */
  const found = [];
  if (cycles) found.push({ line, kind: "conflict", severity: "cost", cycles, text: `${ways}-way, ${count(cycles, "conflict cycle")}.` });
  if (reason && status !== "no_address") found.push({ line, kind: `${status} address`, severity: "note", text: reason });
  return found;
});

/** @type {(kernel: Kernel) => Finding[]} */
const stalls = (kernel) => kernel.rows.flatMap(({ line, stall_cycles: cycles, cause, waits_for_line: source }) =>
  cause && cycles > 0
    ? [{ line, kind: "stall", severity: "cost", cycles, text: `${count(cycles, "cycle")}, ${causes[cause]}${source ? ` (line ${source})` : ""}.` }]
    : []);

// Draws when each instruction of a schedule issues, one lane for each stream.

import { laneChart } from "./lanes.js";
import { causes, count } from "./words.js";

/**
 * @param {ScheduleReply} reply
 * @param {number} streams
 * @param {number} span the cycles of the full width, which is the same for every schedule
 */
export function timeline({ procedure, rows, total_cycles: total }, streams, span) {
  /** @type {Lane[]} */
  const lanes = Array.from({ length: streams }, (_, stream) => ({ label: `Stream ${stream}`, marks: [] }));
  rows.forEach(({ stream, text, start_cycle: start, stall_cycles: stall, cause }, index) => {
    const next = rows.at(index + 1), end = next ? next.start_cycle - next.stall_cycles : total;
    const title = `Cycle ${start}: ${text}${cause ? `\nafter ${count(stall, "cycle")}, ${causes[cause]}` : ""}`;
    if (stall > 0) lanes[stream].marks.push({ start: start - stall, length: stall, kind: "stall", isStall: true, title });
    if (end > start) lanes[stream].marks.push({ start, length: end - start, kind: "issue", isStall: false, title });
  });
  return laneChart(`The streams over time, under ${procedure}`, lanes, span);
}

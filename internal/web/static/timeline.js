// Draws when each instruction of a schedule issues, one lane for each stream.

import { svg } from "./dom.js";
import { causes, count } from "./words.js";

const laneHeight = 16;
// Beyond this, an instruction is narrower than the gap that would set it apart.
const sparseCycles = 600;

/**
 * @param {ScheduleReply} reply
 * @param {number} streams
 * @param {number} span the cycles of the full width, which is the same for every schedule
 */
export function timeline({ rows, total_cycles: total }, streams, span) {
  const share = (/** @type {number} */ cycles) => `${(100 * cycles) / span}%`;
  const drawing = svg("svg", { class: span <= sparseCycles ? "timeline sparse" : "timeline", height: streams * laneHeight, "aria-hidden": true });
  for (let stream = 0; stream < streams; stream++) {
    drawing.append(svg("rect", { class: "track", y: stream * laneHeight + 1, width: share(total), height: laneHeight - 2 }));
  }
  rows.forEach(({ stream, text, start_cycle: start, stall_cycles: stall, cause }, index) => {
    const y = stream * laneHeight, next = rows.at(index + 1);
    const end = next ? next.start_cycle - next.stall_cycles : total;
    drawing.append(svg("g", {},
      svg("title", {}, `Cycle ${start}: ${text}${cause ? `\nafter ${count(stall, "cycle")}, ${causes[cause]}` : ""}`),
      stall > 0 && svg("rect", { class: "stall", x: share(start - stall), y: y + 6, width: share(stall), height: laneHeight - 12 }),
      end > start && svg("rect", { class: "issue", x: share(start), y: y + 1, width: share(end - start), height: laneHeight - 2 })));
  });
  return drawing;
}

// For a trace: what the GPU measured, beside what is predicted.

import { button, html } from "./dom.js";
import { bar, part, table } from "./widgets.js";
import { count, percent } from "./words.js";

const shownLines = 12;

/** @param {Subject} subject */
export function measurements({ kernel, jump, panel }) {
  const { calibration } = kernel;
  if (!calibration) return undefined;
  const loops = kernel.loops.filter((loop) => loop.measured_cycles);
  const slowest = kernel.rows.filter((row) => row.measured_cycles !== undefined).sort((a, b) => (b.measured_cycles ?? 0) - (a.measured_cycles ?? 0)).slice(0, shownLines);
  const most = Math.max(...slowest.flatMap((row) => [row.measured_cycles ?? 0, row.predicted_cycles ?? 0]));
  const { memory_latency_cycles: latency, memory_bytes_per_cycle: bandwidth } = calibration;
  return part("measured", "Measured beside predicted",
    loops.length > 0 && table("Measured loops", ["Loop", "Measured", "Predicted", "Off by"], loops.map(({ label, first_line: line, measured_cycles: measured = 1, cycles_per_iteration: predicted }) =>
      [jump(line, label), measured, predicted, percent(predicted / measured - 1)])),
    html("h4", {}, "The lines that took longest, in cycles each time"),
    table("Measured lines", ["Line", "Code", "Measured", "Predicted"], slowest.map((row) =>
      [jump(row.line, String(row.line)), html("code", {}, row.text), bar(row.measured_cycles ?? 0, most, "total"), bar(row.predicted_cycles ?? 0, most)])),
    html("p", {}, `The trace fits best with a latency of ${count(latency, "cycle")} and ${count(bandwidth, "byte")} a cycle. `,
      button("Use these, for its variants too", () => panel.change({ memory_latency_cycles: String(latency), memory_bytes_per_cycle: String(bandwidth) }))));
}

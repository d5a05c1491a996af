// The third part of a kernel's report: what costs time, and how to get it back.

import { bufferLayouts } from "./buffers.js";
import { html } from "./dom.js";
import { findingsByKind } from "./findings.js";
import { fixButton } from "./fixes.js";
import { isAboutSafety } from "./safety.js";
import { later, part } from "./widgets.js";

/** @param {Subject} subject */
export function changes(subject) {
  const { kernel, isEditable, extras } = subject;
  // A stall is what one wave sees by itself, and other waves hide most. So what is known to save time comes first.
  const rank = (/** @type {Finding} */ finding) => (finding.rule === "stall" ? -2 : (finding.saving_cycles ?? -1));
  const findings = kernel.findings.filter((finding) => !isAboutSafety(finding)).sort((a, b) => rank(b) - rank(a));
  return part("changes", "What should change?",
    findings.length > 0 ? findingsByKind("Costs", findings, subject) : html("p", {}, "No conflict, spill, stall or needless wait was found."),
    isEditable && html("div", { class: "actions" },
      findings.filter(({ edits }) => edits).length > 1 && fixButton(subject, "Loosen all the waits", { fixes: "waits" }, "the looser waits"),
      kernel.loops.length > 0 && fixButton(subject, "Reschedule the loops", { fixes: "safety,schedule" }, "the new schedule"),
      kernel.loops.length > 0 && fixButton(subject, "Reschedule, with spare registers", { fixes: "safety,schedule", rename: "true" }, "the new schedule")),
    kernel.summary.total_conflict_cycles > 0 && later("Searching for layouts…", extras.then(({ buffers = [] }) => bufferLayouts(buffers, subject))));
}

// Shows findings, with their fixes.

import { button, html } from "./dom.js";
import { applyEdits } from "./edits.js";
import { chooser, table } from "./widgets.js";
import { causes, count, number, sentence } from "./words.js";

const shownFindings = 200;

/** @param {Finding} finding */
export function kindOf({ rule }) {
  return rule.replaceAll("_", " ");
}

/** @param {Finding} finding */
export function badge(finding) {
  return html("span", { class: `badge ${finding.severity}`, title: finding.severity }, kindOf(finding));
}

/** @param {Edit} edit */
function describe({ action, line, text }) {
  const code = html("code", { class: "fix" }, text?.trim());
  return { insert_before: ["insert ", code, ` before line ${line}`], replace: [`make line ${line} `, code], delete: [`delete line ${line}`] }[action];
}

/**
 * @param {Finding} finding
 * @param {Subject} subject
 */
export function explanation(finding, { file, workbench }) {
  const { message, source, edits, saving_cycles: saving } = finding, text = file.content;
  const apply = () => workbench.revise(file, applyEdits(String(text), edits ?? []), `the fix of line ${finding.line}`);
  return html("span", {},
    sentence(finding.rule === "stall" ? message.replace(/: (\w+)/, (_, cause) => `: ${causes[cause]}`) : message),
    saving !== undefined && html("b", {}, saving > 0 ? ` Without it, a workgroup saves ${count(saving, "cycle")}.` : " Other work hides it."),
    source && html("small", {}, ` ${source.file}:${source.line}`),
    edits && html("span", { class: "cure" }, "Fix: ", ...edits.flatMap(describe), " ", button("Apply", apply, `Apply the fix of line ${finding.line}`)));
}

/**
 * @param {string} label
 * @param {Finding[]} findings
 * @param {Subject} subject
 * @param {(finding: Finding) => Child} [more]
 */
export function findingTable(label, findings, subject, more) {
  const rows = findings.slice(0, shownFindings).map((finding) => [
    html("span", { class: "where" }, badge(finding), finding.line !== undefined && subject.jump(finding.line)),
    html("div", {}, explanation(finding, subject), more?.(finding)),
  ]);
  return html("div", { class: "findings" },
    table(label, ["What and where", "Detail"], rows),
    findings.length > shownFindings && html("p", { class: "hint" }, `These are the worst ${shownFindings} of ${number(findings.length)}; the listing has the rest.`));
}

/**
 * @param {string} label
 * @param {Finding[]} findings
 * @param {Subject} subject
 */
export function findingsByKind(label, findings, subject) {
  const kinds = [.../** @type {const} */ ([["all", findings]]), ...Map.groupBy(findings, kindOf)];
  const options = kinds.map(([kind, list]) => ({ key: kind, label: [`${kind} · ${number(list.length)}`] }));
  return chooser("kind", options, (index) => [findingTable(label, kinds[index][1], subject)], { panel: subject.panel, title: "Kind of finding" });
}

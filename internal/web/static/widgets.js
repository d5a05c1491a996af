// The pieces that every view's answer is made of.

import { curl } from "./api.js";
import { html, replace, svg } from "./dom.js";
import { causes, number } from "./words.js";

/** @param {[label: string, value: number | string, isBad?: boolean][]} entries */
export function figures(entries) {
  return html("dl", { class: "figures" }, ...entries.map(([label, value, isBad]) =>
    html("div", { class: isBad && "bad" }, html("dt", {}, label), html("dd", {}, typeof value === "number" ? number(value) : value))));
}

/** @param {Warning[]} [list] */
export function warnings(list = []) {
  return list.length > 0 && html("ul", { class: "warnings" }, ...list.map(({ line, message }) => html("li", {}, line !== undefined && `Line ${line}: `, message)));
}

/**
 * Wide content scrolls in a box that the keyboard can reach.
 * @param {string} label
 * @param {Element} content
 */
export function scroller(label, content) {
  return html("div", { class: "scroller", tabindex: 0, role: "group", "aria-label": label }, content);
}

/**
 * @param {string} label
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(label, headings, rows) {
  const align = (/** @type {number} */ column) => ({ class: typeof rows[0]?.[column] === "number" && "number" });
  return scroller(label, html("table", {},
    html("thead", {}, html("tr", {}, ...headings.map((heading, column) => html("th", align(column), heading)))),
    replace(html("tbody"), rows.map((cells) => html("tr", {}, ...cells.map((cell, column) =>
      html("td", align(column), typeof cell === "number" ? number(cell) : cell)))))));
}

/**
 * @param {Loop[]} loops
 * @param {(loop: Loop) => Child} name
 */
export function loopTable(loops, name) {
  const stalls = (/** @type {Loop} */ loop) =>
    Object.entries(loop.stall_cycles_by_cause).sort(([, a], [, b]) => b - a).map(([cause, cycles]) => `${number(cycles)} ${causes[cause]}`).join(", ");
  return loops.length > 0 && html("div", {},
    html("h3", {}, "Loops"),
    table("Loops", ["Loop", "Cycles an iteration", "Stall cycles"], loops.map((loop) => [name(loop), loop.cycles_per_iteration, stalls(loop) || "none"])));
}

/**
 * @param {number} cycles
 * @param {number} most the cycles of a full bar
 */
export function stallBar(cycles, most) {
  return cycles > 0 && html("span", { class: "stall-bar" },
    svg("svg", { "aria-hidden": true }, svg("rect", { width: `${Math.max(2, (100 * cycles) / most)}%`, height: "100%", rx: 2 })),
    number(cycles));
}

/**
 * @param {string} label
 * @param {string} text
 */
export function copyable(label, text) {
  const code = html("pre", { tabindex: 0 }, text);
  const button = html("button", { type: "button", "aria-label": `Copy: ${label}`, click: copy }, "Copy");
  async function copy() {
    // Browsers keep the clipboard from a page on plain HTTP, unless it is local. There, the selection is ready for Ctrl-C.
    getSelection()?.selectAllChildren(code);
    button.textContent = "Selected";
    await navigator.clipboard?.writeText(text).then(() => (button.textContent = "Copied"), () => {});
  }
  return html("figure", { class: "copyable" }, html("figcaption", {}, label, button), code);
}

/** @param {Call} call */
export function command(call) {
  const block = copyable("The same request with curl", curl(call));
  block.classList.add("command");
  return block;
}

/**
 * Radio buttons, and a box that shows what goes with the chosen one.
 * @param {string} name
 * @param {Child[][]} labels
 * @param {(index: number) => Child[]} show
 */
export function chooser(name, labels, show, first = 0) {
  const chosen = replace(html("div"), show(first));
  const options = labels.map((label, index) =>
    html("label", {}, html("input", { type: "radio", name, checked: index === first, change: () => replace(chosen, show(index)) }), ...label));
  return html("div", {}, labels.length > 1 && html("div", { class: `chooser ${name}`, role: "radiogroup", "aria-label": name }, ...options), chosen);
}

// The pieces that every view's answer is made of.

import { curl } from "./api.js";
import { button, html, replace, svg } from "./dom.js";
import { causes, number, sentence } from "./words.js";

/** @param {Figure[]} entries */
export function figures(entries) {
  return html("dl", { class: "figures" }, ...entries.map(([label, value, isBad]) =>
    html("div", { class: isBad && "bad" }, html("dt", {}, label), html("dd", {}, typeof value === "number" ? number(value) : value))));
}

/** @param {Warning[]} [list] */
export function warnings(list = []) {
  return list.length > 0 && html("ul", { class: "warnings" }, ...list.map(({ line, message }) => html("li", {}, line !== undefined && `Line ${line}: `, sentence(message))));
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
    html("h4", {}, "Loops"),
    table("Loops", ["Loop", "Cycles an iteration", "Stall cycles"], loops.map((loop) => [name(loop), loop.cycles_per_iteration, stalls(loop) || "none"])));
}

/**
 * @param {number} value
 * @param {number} most the value of a full bar
 * @param {string} kind
 */
export function bar(value, most, kind = "") {
  return html("span", { class: `bar ${kind}` },
    svg("svg", { "aria-hidden": true }, svg("rect", { width: `${value > 0 ? Math.max(1, (100 * value) / most) : 0}%`, height: "100%", rx: 2 })),
    html("span", {}, number(value)));
}

/**
 * @param {string} name
 * @param {string} title
 * @param {Child[]} content
 */
export function part(name, title, ...content) {
  return html("div", { class: `part ${name}` }, html("h3", {}, title), ...content);
}

/**
 * A box for what takes a further request.
 * @param {string} meanwhile
 * @param {Promise<Child[]>} content
 */
export function later(meanwhile, content) {
  const box = html("div", { "aria-busy": "true" }, html("p", { class: "hint" }, meanwhile));
  content.catch((/** @type {Error} */ error) => [html("p", { class: "fault" }, sentence(error.message))]).then((children) => {
    replace(box, children).ariaBusy = "false";
  });
  return box;
}

/**
 * @param {string} label
 * @param {string} text
 */
export function copyable(label, text) {
  const code = html("pre", { tabindex: 0 }, text), copier = button("Copy", copy, `Copy: ${label}`);
  async function copy() {
    // The clipboard holds one thing, so only one button may say that it has been copied.
    for (const other of document.querySelectorAll(".copyable button")) other.textContent = "Copy";
    // Browsers keep the clipboard from a page on plain HTTP, unless it is local. There, the selection is ready for Ctrl-C.
    getSelection()?.selectAllChildren(code);
    copier.textContent = "Selected";
    const isCopied = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    if (isCopied && copier.textContent === "Selected") copier.textContent = "Copied";
  }
  return html("figure", { class: "copyable" }, html("figcaption", {}, label, copier), code);
}

/** @param {Call} call */
export function command(call) {
  const block = copyable("The same request with curl", curl(call));
  block.classList.add("command");
  return block;
}

/**
 * Radio buttons, and a box that shows what goes with the chosen one. The panel keeps the choice, by its key.
 * @param {string} name
 * @param {{key: string, label: Child[]}[]} options
 * @param {(index: number) => Child[]} show
 * @param {{title: string, panel?: Panel, first?: number}} settings first is the choice until one is made
 */
export function chooser(name, options, show, { title, panel, first = 0 }) {
  const kept = options.findIndex(({ key }) => key === panel?.chosen(name)), start = kept < 0 ? first : kept;
  const chosen = replace(html("div"), show(start));
  const buttons = options.map(({ key, label }, index) => {
    const change = () => {
      panel?.choose(name, key);
      replace(chosen, show(index));
    };
    return html("label", {}, html("input", { type: "radio", name, checked: index === start, change }), ...label);
  });
  return html("div", {}, options.length > 1 && html("div", { class: `chooser ${name}`, role: "radiogroup", "aria-label": title }, ...buttons), chosen);
}

// Numbers the lines of a text area.

import { html } from "./dom.js";

/**
 * Gives a gutter to each text area that does not wrap.
 * @param {Element} parent
 */
export function numberLines(parent) {
  for (const area of parent.querySelectorAll("textarea")) {
    if (area.wrap !== "off") continue;
    const numbers = html("span");
    const editor = html("span", { class: "editor" }, html("span", { class: "gutter code", "aria-hidden": "true" }, numbers));
    area.before(editor);
    editor.append(area);
    const renumber = () => showNumbers(area, numbers);
    area.addEventListener("input", renumber);
    area.addEventListener("scroll", renumber);
    new ResizeObserver(renumber).observe(area);
  }
}

/**
 * Only the lines in view get a number, since a file may have hundreds of thousands.
 * @param {HTMLTextAreaElement} area
 * @param {HTMLElement} numbers
 */
function showNumbers(area, numbers) {
  const lineHeight = parseFloat(getComputedStyle(area).lineHeight), text = area.value;
  const first = Math.floor(area.scrollTop / lineHeight), most = first + Math.ceil(area.clientHeight / lineHeight) + 1;
  let lines = 1;
  for (let end = text.indexOf("\n"); end >= 0 && lines < most; end = text.indexOf("\n", end + 1)) lines++;
  numbers.textContent = Array.from({ length: lines - first }, (_, index) => first + index + 1).join("\n");
  numbers.style.translate = `0 ${first * lineHeight - area.scrollTop}px`;
}

/**
 * Puts the caret at the start of a line, and brings that into view.
 * @param {HTMLTextAreaElement} area
 * @param {number} line
 */
export function editLine(area, line) {
  const start = area.value.split("\n", line - 1).reduce((length, text) => length + text.length + 1, 0);
  area.focus();
  area.setSelectionRange(start, start);
  area.scrollTop = (line - 4) * parseFloat(getComputedStyle(area).lineHeight);
}

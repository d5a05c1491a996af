// A kernel's lines, with their stalls and findings, a page at a time.

import { button, find, html, replace } from "./dom.js";
import { badge, explanation } from "./findings.js";
import { showLineMap } from "./linemap.js";
import { bar, part, scroller } from "./widgets.js";
import { causes, number } from "./words.js";

const pageLines = 500;

export class Listing {
  #subject;
  #page = html("div", { class: "listing" });
  #lines;
  #steps;
  #notes;
  #mapped;
  #first;
  #last;
  #longestStall;

  /** @param {Subject} subject */
  constructor(subject) {
    const { kernel, file, isEditable, panel } = subject;
    this.#subject = subject;
    // A binary or a trace has no text to show but its instructions'.
    this.#lines = isEditable ? String(file.content).split(/\r?\n/) : undefined;
    // A macro puts several instructions on one line.
    this.#steps = Map.groupBy(kernel.rows, (step) => step.line);
    this.#notes = Map.groupBy(kernel.findings.filter(({ rule, line }) => rule !== "stall" && line), ({ line = 0 }) => line);
    this.#mapped = Map.groupBy(kernel.lds.filter(({ status }) => status === "known" || status === "assumed"), (one) => one.line);
    const used = [...this.#steps.keys(), ...this.#notes.keys()].sort((a, b) => a - b);
    this.#first = used.at(0) ?? 1;
    this.#last = used.at(-1) ?? 1;
    this.#longestStall = used.reduce((most, line) => Math.max(most, this.#stallAt(line)), 0);
    this.#turnTo(Number(panel.chosen("line")) || this.#first);
    this.element = part("lines", "Listing", this.#page);
  }

  /**
   * @param {number} line
   * @param {string} label
   */
  link(line, label = `Line ${line}`) {
    return html("button", { type: "button", class: "link", click: () => this.#goTo(line) }, label);
  }

  /** @param {number} line */
  #stallAt(line) {
    return (this.#steps.get(line) ?? []).reduce((sum, step) => sum + step.stall_cycles, 0);
  }

  /** @param {number} line */
  #row(line) {
    const subject = this.#subject, { kernel, workbench } = subject, steps = this.#steps.get(line) ?? [];
    const why = new Set(steps.flatMap(({ cause }) => (cause ? [causes[cause]] : [])));
    const inLoop = kernel.loops.some((loop) => loop.first_line <= line && line <= loop.last_line);
    const notes = this.#notes.get(line) ?? [], [{ measured_cycles: measured, predicted_cycles: predicted, code_address: address } = {}] = /** @type {Partial<KernelRow>[]} */ (steps);
    return html("tr", { "data-line": line, tabindex: -1, class: inLoop && "in-loop" },
      html("th", { scope: "row", class: "number" }, line),
      html("td", {},
        html("code", {}, this.#lines ? this.#lines[line - 1] : steps.map(({ text }) => text).join("\n")),
        !this.#lines && address && html("small", {}, ` ${address}`),
        ...(this.#mapped.get(line) ?? []).map((one) => button("bank map", () => showLineMap(subject, one), `Bank map of line ${line}`)),
        this.#lines && notes.length > 0 && button("edit", () => workbench.edit(line), `Edit line ${line}`),
        ...notes.map((finding) => html("p", {}, badge(finding), " ", explanation(finding, subject)))),
      ...(kernel.calibration
        ? [measured, predicted].map((cycles) => html("td", { class: "number" }, cycles !== undefined && number(cycles)))
        : [html("td", {}, this.#stallAt(line) > 0 && bar(this.#stallAt(line), this.#longestStall, "bad"), why.size > 0 && html("small", {}, [...why].join(", ")))]));
  }

  /**
   * Shows the page that has a line, or the nearest one, and returns that line.
   * @param {number} wanted
   */
  #turnTo(wanted) {
    const first = this.#first, last = this.#last, line = Math.min(Math.max(Math.floor(wanted), first), last);
    const start = line - ((line - first) % pageLines), end = Math.min(start + pageLines - 1, last);
    const headings = this.#subject.kernel.calibration ? ["Measured", "Predicted"] : ["One wave’s stall"];
    replace(this.#page, [
      start > first && button(`Back to line ${number(start - 1)}`, () => this.#goTo(start - 1)),
      scroller(`Listing from line ${start}`, html("table", {},
        html("thead", {}, html("tr", {}, html("th", { class: "number" }, "Line"), ...["Code", ...headings].map((heading) => html("th", {}, heading)))),
        html("tbody", {}, ...Array.from({ length: end - start + 1 }, (_, index) => this.#row(start + index))))),
      end < last && button(`On to lines ${number(end + 1)}–${number(last)}`, () => this.#goTo(end + 1)),
    ]);
    return line;
  }

  /** @param {number} wanted */
  #goTo(wanted) {
    const line = this.#turnTo(wanted), target = find(this.#page, `[data-line="${line}"]`);
    this.#subject.panel.choose("line", String(line));
    target.scrollIntoView({ block: "center" });
    target.focus({ preventScroll: true });
  }
}

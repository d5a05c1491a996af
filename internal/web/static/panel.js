// Ties a view's form to its answer, and to the URL.

import { Problem } from "./api.js";
import { find, html, replace } from "./dom.js";
import { clearFaults, showFaults } from "./faults.js";
import { Form } from "./form.js";

const typingPauseMs = 250;

export class Panel {
  #view;
  #form;
  #headline = html("p", { class: "headline", role: "status" });
  #body = html("div");
  #result = html("div", { class: "result" }, this.#headline, this.#body);
  #pending = new AbortController();
  #timer = 0;

  /**
   * @param {string} name
   * @param {View} view
   * @param {Target[]} targets
   */
  constructor(name, view, targets) {
    this.name = name;
    this.section = find(document, `[data-view="${name}"]`);
    this.section.append(this.#result);
    this.#view = view;

    const element = /** @type {HTMLFormElement} */ (find(this.section, "form"));
    this.#form = new Form(element, targets.filter((target) => view.route in target.routes), view.route);
    this.#fill(new URLSearchParams());
    element.addEventListener("input", () => this.#answer(typingPauseMs));
    element.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#answer(0);
    });
    element.addEventListener("reset", (event) => {
      event.preventDefault();
      sessionStorage.removeItem(name);
      this.#fill(new URLSearchParams());
      this.#answer(0);
    });
  }

  /**
   * With no values, the form stays as it was left.
   * @param {URLSearchParams} values
   */
  open(values) {
    if (values.size > 0) this.#fill(values);
    this.#answer(0);
  }

  /**
   * What the values leave out comes from the tab's storage, or else from the example.
   * @param {URLSearchParams} values
   */
  #fill(values) {
    for (const [field, example] of Object.entries(this.#view.example)) {
      if (values.has(field)) continue;
      const stored = field === this.#view.stored ? sessionStorage.getItem(this.name) : null;
      for (const value of [stored ?? example].flat()) values.append(field, value);
    }
    this.#form.write(values);
  }

  /** @param {URLSearchParams} values */
  #remember(values) {
    const { stored } = this.#view;
    const linked = new URLSearchParams([...values].filter(([field]) => field !== stored));
    if (!this.section.hidden) history.replaceState(null, "", `#${this.name}?${linked}`);
    try {
      if (stored) sessionStorage.setItem(this.name, values.get(stored) ?? "");
    } catch {
      sessionStorage.removeItem(this.name); // over the quota: a reload must not bring an older file back
    }
  }

  /** @param {number} delayMs */
  #answer(delayMs) {
    clearTimeout(this.#timer);
    this.#pending.abort();
    this.#pending = new AbortController();
    this.#result.ariaBusy = "true";
    this.#timer = setTimeout(() => this.#ask(this.#pending.signal), delayMs);
  }

  /** @param {AbortSignal} signal */
  async #ask(signal) {
    const values = this.#form.read();
    this.#remember(values);
    const answer = await this.#view.answer(values, signal).catch((/** @type {Error} */ error) => error);
    if (signal.aborted) return;

    clearFaults(this.#form.element);
    // The last good answer stays, dimmed, so that the page does not jump while a formula is half typed.
    this.#body.inert = answer instanceof Error;
    if (answer instanceof Error) {
      showFaults(this.#form.element, answer instanceof Problem ? answer.faults : [{ pointer: "", detail: answer.message }]);
      this.#headline.textContent = "No answer: see the message in the form.";
    } else {
      this.#headline.textContent = answer.headline;
      replace(this.#body, answer.body);
    }
    this.#result.ariaBusy = "false";
  }
}

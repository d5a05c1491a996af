// Ties a view's form to its answer, and to the URL.

import { Problem } from "./api.js";
import { button, find, html, replace } from "./dom.js";
import { clearFaults, showFaults } from "./faults.js";
import { Form } from "./form.js";
import { Tries } from "./tries.js";

const typingPauseMs = 250;

export class Panel {
  #view;
  #tries;
  /** @type {Map<string, string>} What was picked within the answer, such as a layout. */
  #choices = new Map();
  #notice = html("p", { class: "notice", role: "status" });
  #headline = html("p", { class: "headline", role: "status", tabindex: -1 });
  #body = html("div");
  #result = html("div", { class: "result" }, html("p", { class: "working" }, "Working…"), this.#headline, this.#body);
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
    this.#tries = new Tries(name);

    const element = /** @type {HTMLFormElement} */ (find(this.section, "form"));
    find(element, "h2").after(this.#notice);
    this.form = new Form(element, targets.filter((target) => view.route in target.routes), view.route);
    this.#fill(this.#tries.last());
    view.setUp?.(this);
    element.addEventListener("input", () => this.#answer(typingPauseMs));
    element.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#answer(0);
    });
    element.addEventListener("reset", (event) => {
      event.preventDefault();
      this.#reset();
    });
  }

  /** The form's values, and the choices. */
  values() {
    return new URLSearchParams([...this.form.read(), ...this.#choices]);
  }

  /**
   * With no values, the form stays as it was left.
   * @param {URLSearchParams} values
   */
  open(values) {
    if (values.size > 0) this.#fill(values);
    this.#tries.amend(this.values());
    this.#answer(0);
  }

  /** Keeps what was typed last, which may not have been asked about yet. */
  leave() {
    this.#tries.store(this.values());
    this.notify();
  }

  /**
   * Makes a new try, with some fields or choices changed.
   * @param {Record<string, string>} changes
   */
  change(changes) {
    this.set(changes);
    this.#tries.keep();
    this.#answer(0);
  }

  /** @param {Record<string, string>} changes */
  set(changes) {
    for (const [name, value] of Object.entries(changes)) {
      if (!this.#view.choices.includes(name)) this.form.set(name, value);
      else if (value) this.#choices.set(name, value);
      else this.#choices.delete(name);
    }
  }

  /** @param {string} name */
  chosen(name) {
    return this.#choices.get(name);
  }

  /**
   * @param {string} name
   * @param {string} key
   */
  choose(name, key) {
    this.#choices.set(name, key);
    this.#tries.amend(this.values());
    this.#tries.store(this.values());
  }

  /**
   * Says something that is not about the answer, until the next notice.
   * @param {Child[]} message
   */
  notify(...message) {
    replace(this.#notice, message);
  }

  /**
   * What the values leave out comes from the example.
   * @param {URLSearchParams} values
   */
  #fill(values) {
    for (const [field, example] of Object.entries(this.#view.example)) {
      if (!values.has(field)) for (const value of [example].flat()) values.append(field, value);
    }
    this.form.write(values);
    this.#choices = new Map([...values].filter(([name]) => this.#view.choices.includes(name)));
  }

  #reset() {
    const work = this.values();
    const show = (/** @type {URLSearchParams} */ values) => {
      this.#fill(values);
      this.change({});
    };
    this.#tries.add(work);
    show(new URLSearchParams());
    if (String(work) === String(this.values())) return;
    this.notify("The example has taken the place of your work. ", button("Undo", () => {
      show(work);
      this.notify();
      find(this.section, "h2").focus();
    }));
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
    const values = this.values();
    if (!this.section.hidden) this.#tries.add(values);
    if (!this.#tries.store(values)) this.notify("The browser has no room for this, so it is lost once you leave this view and reload.");
    this.#linkExamples(values);
    const answer = await this.#view.answer(values, signal, this).catch((/** @type {Error} */ error) => error);
    if (signal.aborted) return;

    clearFaults(this.form.element);
    // The last good answer stays, dimmed, so that the page does not jump while a formula is half typed.
    this.#body.inert = answer instanceof Error;
    if (answer instanceof Error) {
      showFaults(this.form.element, answer instanceof Problem ? answer.faults : [{ pointer: "", detail: answer.message }]);
      this.#headline.textContent = "No answer: see the message in the form.";
    } else {
      this.#show(answer);
      if (!this.section.hidden) this.#tries.keep();
    }
    this.#result.ariaBusy = "false";
  }

  /**
   * The reader keeps their place in each box that scrolls, and the keyboard stays in the answer.
   * @param {Answer} answer
   */
  #show({ headline, body }) {
    const boxes = () => [...this.#body.querySelectorAll(".scroller")];
    const places = new Map(boxes().map((box) => [box.ariaLabel, box.scrollTop]));
    const hadFocus = this.#body.contains(document.activeElement);
    replace(this.#headline, [headline]);
    replace(this.#body, body);
    for (const box of boxes()) box.scrollTop = places.get(box.ariaLabel) ?? 0;
    if (hadFocus) this.#headline.focus({ preventScroll: true });
  }

  /**
   * A link to an example changes only what the example is about.
   * @param {URLSearchParams} values
   */
  #linkExamples(values) {
    for (const link of this.section.querySelectorAll("a")) {
      const changes = this.#view.variations?.[link.dataset.try ?? ""];
      if (!changes) continue;
      const kept = [...values].filter(([name]) => !(name in changes));
      const changed = Object.entries(changes).flatMap(([name, value]) => [value].flat().map((one) => [name, one]));
      link.href = `#${this.name}?${new URLSearchParams([...kept, ...changed])}`;
    }
  }
}

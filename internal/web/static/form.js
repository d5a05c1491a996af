// Reads and writes a form. Fields have the API's names; repeated rows repeat them.

import { offerChoices } from "./choices.js";
import { find } from "./dom.js";

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function fields(parent, selector = "[name]") {
  return /** @type {(HTMLInputElement | HTMLSelectElement | HTMLTextAreaElement)[]} */ ([...parent.querySelectorAll(selector)]);
}

export class Form {
  #targets;
  #route;

  /**
   * @param {HTMLFormElement} element
   * @param {Target[]} targets
   * @param {string} route
   */
  constructor(element, targets, route) {
    this.element = element;
    this.#targets = targets;
    this.#route = route;
    element.addEventListener("click", (event) => this.#editRows(/** @type {Element} */ (event.target)));
    element.addEventListener("input", () => offerChoices(element, targets, route));
    element.querySelector("[type=file]")?.addEventListener("change", (event) => this.#upload(/** @type {HTMLInputElement} */ (event.target)));
  }

  read() {
    return new URLSearchParams(fields(this.element).filter((field) => !field.disabled).map((field) => [field.name, field.value]));
  }

  /** @param {URLSearchParams} values */
  write(values) {
    const template = this.element.querySelector("template");
    if (template) {
      for (const row of this.element.querySelectorAll("fieldset")) row.remove();
      values.getAll(fields(template.content)[0].name).forEach(() => this.#addRow());
    }
    const unwritten = new Map([...values.keys()].map((name) => [name, values.getAll(name)]));
    for (const field of fields(this.element)) {
      const value = unwritten.get(field.name)?.shift() ?? "";
      // A link may use another spelling than the list's, which is for the service to judge.
      if (field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value)) field.add(new Option(value));
      field.value = value;
      if (value) field.closest("details")?.setAttribute("open", "");
    }
    offerChoices(this.element, this.#targets, this.#route);
  }

  #addRow() {
    const template = /** @type {HTMLTemplateElement} */ (find(this.element, "template"));
    const row = /** @type {HTMLElement} */ (find(template.content, "fieldset").cloneNode(true));
    template.before(row);
    return row;
  }

  /** @param {Element} button */
  #editRows(button) {
    if (button.matches("[data-add]")) {
      fields(this.#addRow())[0].focus();
    } else if (button.matches("[data-remove]")) {
      button.closest("fieldset")?.remove();
      find(this.element, "[data-add]").focus();
    } else {
      return;
    }
    this.element.dispatchEvent(new Event("input"));
  }

  /** @param {HTMLInputElement} picker */
  async #upload(picker) {
    if (!picker.files?.length) return;
    const text = await picker.files[0].text();
    picker.value = ""; // so that choosing the file again, once rebuilt, reads it again
    fields(this.element, "textarea")[0].value = text;
    this.element.requestSubmit();
  }
}

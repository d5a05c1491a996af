// Reads and writes a form. Fields have the API's names; repeated rows repeat them.

import { offerChoices } from "./choices.js";
import { find } from "./dom.js";
import { numberLines } from "./editor.js";

/**
 * @param {ParentNode} parent
 * @param {string} selector
 */
export function fields(parent, selector = "[name]") {
  return /** @type {Field[]} */ ([...parent.querySelectorAll(selector)]);
}

const linked = "[name]:not([data-unlinked])";

/** @param {Field} field */
export function labelOf(field) {
  return field.closest("label")?.firstChild?.textContent?.trim() ?? field.name;
}

/**
 * @param {Field} field
 * @param {string} value
 */
function assign(field, value) {
  // A link may use another spelling than the list's, which is for the service to judge.
  if (field instanceof HTMLSelectElement && ![...field.options].some((option) => option.value === value)) field.add(new Option(value));
  field.value = value;
  if (value) field.closest("details")?.setAttribute("open", "");
  field.dispatchEvent(new Event("scroll")); // which renumbers an editor's lines
}

export class Form {
  #offerChoices;

  /**
   * @param {HTMLFormElement} element
   * @param {Target[]} targets
   * @param {string} route
   */
  constructor(element, targets, route) {
    this.element = element;
    this.#offerChoices = () => offerChoices(element, targets, route);
    element.addEventListener("click", (event) => this.#editRows(/** @type {Element} */ (event.target)));
    element.addEventListener("input", this.#offerChoices);
    numberLines(element);
  }

  read() {
    return new URLSearchParams(fields(this.element, linked).filter((field) => !field.disabled).map((field) => [field.name, field.value]));
  }

  /** @param {URLSearchParams} values */
  write(values) {
    const template = this.element.querySelector("template");
    if (template) {
      for (const row of this.element.querySelectorAll("fieldset")) row.remove();
      const given = fields(template.content).map(({ name }) => values.getAll(name).length);
      for (let rows = Math.max(...given); rows > 0; rows--) this.#addRow();
    }
    const unwritten = new Map([...values.keys()].map((name) => [name, values.getAll(name)]));
    for (const field of fields(this.element, linked)) assign(field, unwritten.get(field.name)?.shift() ?? "");
    this.#offerChoices();
  }

  /** @param {string} name */
  field(name) {
    return fields(this.element, `[name="${name}"]`)[0];
  }

  /**
   * @param {string} name
   * @param {string} value
   */
  set(name, value) {
    assign(this.field(name), value);
  }

  #addRow() {
    const template = /** @type {HTMLTemplateElement} */ (find(this.element, "template"));
    const row = /** @type {HTMLElement} */ (find(template.content, "fieldset").cloneNode(true));
    template.before(row);
    numberLines(row);
    return row;
  }

  /** @param {Element} button */
  #editRows(button) {
    if (button.matches("[data-add]")) {
      const row = this.#addRow(), before = row.previousElementSibling;
      // An empty access is an error, and no default suits every tile.
      if (before && "startsAsCopy" in row.dataset) fields(row).forEach((field, index) => assign(field, fields(before)[index].value));
      fields(row)[0].focus();
    } else if (button.matches("[data-remove]")) {
      button.closest("fieldset")?.remove();
      find(this.element, "[data-add]").focus();
    } else {
      return;
    }
    this.element.dispatchEvent(new Event("input"));
  }
}

// Puts each error beside the field that its JSON pointer names, in the form's words.

import { find, html } from "./dom.js";
import { fields, labelOf } from "./form.js";

let lastID = 0;

/**
 * @param {HTMLFormElement} form
 * @param {Fault[]} faults
 */
export function showFaults(form, faults) {
  for (const fault of faults) {
    const { row, field } = locate(form, fault);
    const text = inWordsOf(field, fault.detail);
    const message = html("p", { class: "fault", role: "alert", id: `fault-${++lastID}` }, fault.line ? `Line ${fault.line}: ${text}` : text);
    let last = field?.closest("label:not([hidden])");
    if (field && last) {
      field.ariaInvalid = "true";
      field.setAttribute("aria-describedby", `${field.getAttribute("aria-describedby") ?? ""} ${message.id}`.trim());
      field.closest("details")?.setAttribute("open", "");
      while (last.nextElementSibling?.matches(".fault")) last = last.nextElementSibling;
      last.after(message);
    } else if (row) {
      row.append(message);
    } else {
      find(form, ".actions").before(message);
    }
  }
}

/**
 * A message about a field starts with that field's name, where it has it at all.
 * @param {Field | undefined} field
 * @param {string} detail
 */
function inWordsOf(field, detail) {
  return field && detail.startsWith(`${field.name} `) ? `“${labelOf(field)}”${detail.slice(field.name.length)}` : detail;
}

/** @param {HTMLFormElement} form */
export function clearFaults(form) {
  for (const message of form.querySelectorAll(".fault")) message.remove();
  for (const field of fields(form)) {
    field.ariaInvalid = null;
    field.removeAttribute("aria-describedby");
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {Fault} fault
 */
function locate(form, { pointer, line }) {
  const path = pointer.split("/").slice(1);
  const list = /** @type {HTMLElement | null} */ (form.querySelector("[data-list]"));
  const row = list && list.dataset.list === path[0] ? list.querySelectorAll("fieldset")[Number(path[1])] : undefined;
  const isNamed = (/** @type {Field} */ field) => (field.dataset.answersTo?.split(" ") ?? [field.name]).some((name) => path.includes(name));
  return { row, field: fields(row ?? form).find(isNamed) ?? (line ? fields(row ?? form, "textarea").at(0) : undefined) };
}

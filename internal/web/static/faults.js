// Puts each error beside the field that its JSON pointer names.

import { find, html } from "./dom.js";
import { fields } from "./form.js";

let lastID = 0;

/**
 * @param {HTMLFormElement} form
 * @param {Fault[]} faults
 */
export function showFaults(form, faults) {
  for (const fault of faults) {
    const text = fault.line ? `Line ${fault.line}: ${fault.detail}` : fault.detail;
    const message = html("p", { class: "fault", role: "alert", id: `fault-${++lastID}` }, text);
    const { row, field } = locate(form, fault);
    if (field) {
      field.ariaInvalid = "true";
      field.setAttribute("aria-describedby", message.id);
      field.closest("details")?.setAttribute("open", "");
      field.closest("label")?.after(message);
    } else if (row) {
      row.append(message);
    } else {
      find(form, ".actions").before(message);
    }
  }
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
  const field = fields(row ?? form).find((candidate) => path.includes(candidate.name));
  return { row, field: field ?? (line ? fields(row ?? form, "textarea").at(0) : undefined) };
}

// What the Layout view and a kernel's buffers both show of a layout.

import { html } from "./dom.js";
import { copyable } from "./widgets.js";
import { count } from "./words.js";

/**
 * A layout is known by its formula, so that a link brings back the very one that was checked.
 * @param {Layout} layout
 * @param {number} index
 */
export function layoutOption(layout, index) {
  return {
    key: layout.address,
    label: [`${index + 1}. ${layout.kind.replaceAll("_", " ")}`, html("small", {}, count(layout.conflict_cycles, "conflict cycle"), html("br"), count(layout.extra_bytes, "extra byte"))],
  };
}

/**
 * @param {Layout} layout
 * @param {boolean} isLoadedDirectly
 */
export function formulas({ address, address_python: python, triton, inverse }, isLoadedDirectly) {
  return [
    copyable(python === address ? "Byte address, in C or Python" : "Byte address, in C", address),
    python !== address && copyable("In Python", python),
    triton !== undefined && copyable("In Triton", triton),
    isLoadedDirectly && copyable("For direct loads: the element that belongs at a byte offset", `row = ${inverse.row};\ncol = ${inverse.col};`),
  ];
}

// Fills a form's lists from /targets: the GPUs, and the chosen one's models, wave sizes and opcodes.

/**
 * @param {HTMLFormElement} form
 * @param {Target[]} targets
 * @param {string} route
 */
export function offerChoices(form, targets, route) {
  const lists = (/** @type {string} */ name) => [...form.querySelectorAll("select")].filter((list) => list.name === name);
  const [arch] = lists("arch");
  const gpus = targets.toSorted((a, b) => a.arch.length - b.arch.length || a.arch.localeCompare(b.arch)).flatMap((target) => [
    new Option([target.arch, target.products.join(", ")].filter(Boolean).join(" · "), target.arch),
    // Only a product has a clock and a size, which a time in seconds needs.
    ...("byProduct" in arch.dataset ? target.products.map((product) => new Option(`${product} (${target.arch})`, product)) : []),
  ]);
  offer(arch, arch.dataset.optional ? [new Option(arch.dataset.optional, ""), ...gpus] : gpus);

  const target = targets.find((candidate) => [candidate.arch, ...candidate.products].some((name) => name.toLowerCase() === arch.value.toLowerCase()));
  if (!target) return;
  const named = (/** @type {(string | number)[]} */ names = []) => names.map((name) => new Option(String(name)));
  for (const list of lists("model")) offer(list, named(target.routes[route]));
  for (const list of lists("opcode")) offer(list, named(target.opcodes[lists("model")[0]?.value ?? "hardware"]));
  for (const list of lists("wave_size")) {
    list.disabled = target.wave_sizes.length < 2;
    offer(list, [new Option(String(target.wave_sizes[0]), ""), ...named(target.wave_sizes.slice(1))]);
  }
}

/**
 * A choice that is no longer on offer stays chosen, so that the service says why it is wrong.
 * @param {HTMLSelectElement} list
 * @param {HTMLOptionElement[]} options
 */
function offer(list, options) {
  const chosen = list.value;
  if (chosen && !options.some((option) => option.value === chosen)) options.push(new Option(chosen));
  // Rebuilding a list would interrupt someone who is typing to find an entry.
  if (options.length === list.length && options.every((option, index) => option.isEqualNode(list.options[index]))) return;
  list.replaceChildren(...options);
  if (chosen) list.value = chosen;
}

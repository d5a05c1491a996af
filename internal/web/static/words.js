// Numbers and names, as people read them.

/** @type {Record<string, string>} */
export const causes = {
  command_queue: "LDS command queue full",
  data_queue: "LDS data queue full",
  wait_lds: "waiting for LDS",
  wait_vmem: "waiting for memory",
  wait_smem: "waiting for scalar memory",
  matrix: "matrix unit busy",
  nop: "nops",
  barrier: "barrier",
};

/** @param {number} n */
export function number(n) {
  return n.toLocaleString("en");
}

/**
 * @param {number} n
 * @param {string} noun
 */
export function count(n, noun) {
  return `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
}

/**
 * Splits a list wherever an item does not continue the one before it.
 * @template T
 * @param {T[]} items
 * @param {(previous: T, item: T) => boolean} continues
 */
export function runs(items, continues) {
  /** @type {{first: T, index: number, length: number}[]} */
  const found = [];
  items.forEach((item, index) => {
    if (index > 0 && continues(items[index - 1], item)) found[found.length - 1].length++;
    else found.push({ first: item, index, length: 1 });
  });
  return found;
}

/** @param {number[]} numbers */
export function spans(numbers) {
  return runs(numbers, (previous, n) => n === previous + 1);
}

/**
 * As in "0–3, 8".
 * @param {number[]} numbers
 */
export function ranges(numbers) {
  return spans(numbers).map(({ first, length }) => (length > 1 ? `${first}–${first + length - 1}` : first)).join(", ");
}

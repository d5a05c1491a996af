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
  barrier: "at a barrier",
  valu: "vector ALU busy",
  memory_queue: "memory queue full",
  issue: "waiting for an operand or a turn",
};

/** @type {Record<string, string>} The parts of a compute unit. */
export const units = { matrix: "Matrix unit", valu: "Vector ALU", lds: "LDS", memory: "Memory", issue: "Issue", scalar: "Scalar and other" };

/** @param {number[]} workgroup */
export function shape(workgroup) {
  return workgroup.slice(0, Math.max(workgroup.findLastIndex((size) => size > 1), 0) + 1).join(" × ");
}

/** @param {number} share */
export function percent(share) {
  return `${Math.round(100 * share)}%`;
}

/**
 * The service's messages are clauses. One that starts with a register or an opcode keeps its case.
 * @param {string} message
 */
export function sentence(message) {
  return `${message.replace(/^[a-z](?=[a-z'-]*[ ,])/, (first) => first.toUpperCase())}.`;
}

/**
 * A C++ name can have hundreds of characters, nearly all in its arguments.
 * @param {Kernel} kernel
 */
export function shortName({ name, demangled_name: demangled }) {
  const longest = 60, bare = demangled?.replaceAll("(anonymous namespace)::", "").replace(/^void /, "").replace(/[(<].*/s, (rest) => (rest[0] === "<" ? "<…>" : ""));
  const short = bare || name || "this fragment";
  return short.length > longest ? `${short.slice(0, longest)}…` : short;
}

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

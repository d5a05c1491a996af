// Calls the service's public routes, and spells the same calls for a shell.

/** A refusal, by the service or by the page, with the fields at fault. */
export class Problem extends Error {
  /** @param {Fault[]} faults */
  constructor(faults) {
    super(faults.map((fault) => fault.detail).join("; "));
    this.faults = faults;
  }
}

/**
 * Relative to the page, so that a proxy may serve both under a prefix.
 * @param {string} path
 */
function locate(path) {
  return new URL("." + path, location.href);
}

/**
 * @param {string} path
 * @param {RequestInit} [options]
 */
export async function request(path, options) {
  const response = await fetch(locate(path), options).catch(() => {
    throw new Error("The service did not answer. Is it still running?");
  });
  if (response.ok) return response.json();
  if (response.headers.get("Content-Type") === "application/problem+json") throw new Problem((await response.json()).errors);
  throw new Error(`The reply had status ${response.status}.`);
}

/**
 * @param {Call} call
 * @param {AbortSignal} [signal]
 */
export function post(call, signal) {
  const body = call.file ? call.file.content : JSON.stringify(call.body);
  return request(pathOf(call), { method: "POST", headers: { "Ldsperf-Wording": "page" }, body, signal });
}

/**
 * The service reads a "+" in a query as itself, as in gfx90a:xnack+.
 * @param {Call} call
 */
function pathOf({ path, query }) {
  const text = String(new URLSearchParams(query)).replaceAll("+", "%20");
  return text ? `${path}?${text}` : path;
}

/**
 * A file as the JSON of an audit has it.
 * @param {KernelFile} file
 * @returns {Promise<{assembly: string} | {binary: string}>}
 */
export function fileFields({ content }) {
  return new Promise((resolve, reject) => {
    if (typeof content === "string") return resolve({ assembly: content });
    const reader = new FileReader();
    reader.onload = () => resolve({ binary: String(reader.result).split(",")[1] });
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(content);
  });
}

/** @param {Call} call */
export function curl(call) {
  const quote = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;
  const data = call.file ? `--data-binary ${quote(`@./${call.file.name}`)}` : `-d ${quote(JSON.stringify(call.body))}`;
  return `curl -s ${quote(locate(pathOf(call)).href)} ${data}`;
}

/**
 * A field's number. Anything else is sent as typed, for the service to refuse by name.
 * @param {string | null} text
 */
export function numeric(text) {
  if (!text?.trim()) return undefined;
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

/**
 * The fields that the JSON routes share.
 * @param {URLSearchParams} values
 */
export function gpuFields(values) {
  return {
    arch: values.get("arch"),
    model: values.get("model") ?? undefined,
    wave_size: numeric(values.get("wave_size")),
    workgroup_size: numeric(values.get("workgroup_size")),
  };
}

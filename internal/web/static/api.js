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
export function post({ path, body }, signal) {
  return request(path, { method: "POST", body: typeof body === "string" ? body : JSON.stringify(body), signal });
}

/** @param {Call} call */
export function curl({ path, body }) {
  const quote = (/** @type {string} */ text) => `'${text.replaceAll("'", "'\\''")}'`;
  const data = typeof body === "string" ? "--data-binary @kernel.s" : `-d ${quote(JSON.stringify(body))}`;
  return `curl -s ${quote(locate(path).href)} ${data}`;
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

// The file that the Kernel view is about: opening, editing, undoing and downloading it.

import { button, find, html } from "./dom.js";
import { editLine } from "./editor.js";
import { exampleKernel } from "./example-kernel.js";
import { labelOf } from "./form.js";
import { load, newFile, save } from "./store.js";

/** @type {KernelFile} */
export const example = { id: "example", name: "kernel.s", content: exampleKernel };

// These describe one file's launch. The memory's options describe the machine, and suit every variant.
const launchFields = ["workgroup", "kernargs", "dynamic_lds_bytes", "grid", "workgroups_per_cu", "trips", "kernel"];
const mostBytes = 32 << 20;

/** @param {File} picked */
export async function read(picked) {
  if (picked.size > mostBytes) throw new Error(`${picked.name} is over ${mostBytes >> 20} MiB. The command “ldsperf audit” reads files of any size.`);
  const bytes = new Uint8Array(await picked.arrayBuffer());
  const utf16 = { "255,254": "utf-16le", "254,255": "utf-16be" }[String(bytes.subarray(0, 2))];
  const isBinary = !utf16 && bytes.includes(0);
  return newFile(picked.name, isBinary ? new Blob([bytes]) : new TextDecoder(utf16, { ignoreBOM: !utf16 }).decode(bytes));
}

/**
 * Whether an edit has kept less than half of a text, as pasting another file does.
 * @param {string} before
 * @param {string} after
 */
function isReplaced(before, after) {
  const lines = new Set(after.split(/\r?\n/)), old = before.split(/\r?\n/).filter((line) => line.trim());
  return old.length > 2 && old.filter((line) => lines.has(line)).length < old.length / 2;
}

export class Workbench {
  #panel;
  #area;
  /** @type {KernelFile | undefined} It is absent where a link names a file that this browser lacks. */
  #file;
  /** @type {Map<string, KernelFile>} Those that are not in the store, or not yet. */
  #unsaved = new Map();

  /** @param {Panel} panel */
  constructor(panel) {
    this.#panel = panel;
    const { element: form } = panel.form, picker = /** @type {HTMLInputElement} */ (find(form, "[type=file]"));
    this.#area = /** @type {HTMLTextAreaElement} */ (panel.form.field("assembly"));
    this.#area.addEventListener("input", () => this.#takeTyping());
    picker.addEventListener("input", (event) => event.stopPropagation());
    picker.addEventListener("change", () => this.#open(picker.files?.[0]).then(() => (picker.value = ""))); // so that it can be chosen again, once rebuilt
    // Left to itself, a browser leaves the page to show a dropped file.
    addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
    addEventListener("drop", (event) => {
      if (!event.dataTransfer?.files.length) return;
      event.preventDefault();
      const [dropped] = event.dataTransfer.files;
      if (!panel.section.hidden) return this.#open(dropped);
      addEventListener("hashchange", () => this.#open(dropped), { once: true });
      location.hash = "#kernel";
    });
    find(form, "[data-download]").addEventListener("click", () => this.#download());
    find(form, "[data-undo]").addEventListener("click", () => panel.change({ file: this.#file?.undo?.id ?? "" }));
    this.#adoptOldWork();
  }

  /** Release 0.1.0 kept the text in the tab's storage, and its links name no file. */
  #adoptOldWork() {
    const text = sessionStorage.getItem("kernel");
    if (!text || text === exampleKernel) return;
    const file = newFile(example.name, text);
    this.#take(file);
    if (/^#kernel\?/.test(location.hash) && !/[?&]file=/.test(location.hash)) history.replaceState(null, "", `${location.hash}&file=${file.id}`);
    this.fetch(file.id).then(() => this.#unsaved.has(file.id) || sessionStorage.removeItem("kernel"));
  }

  /**
   * Returns a file, once it is in the store if it can be.
   * @param {string} id
   */
  async fetch(id) {
    const unsaved = this.#unsaved.get(id);
    if (!unsaved) return [example, this.#file].find((file) => file?.id === id) ?? load(id).catch(() => undefined);
    try {
      await save(unsaved);
      this.#unsaved.delete(id);
    } catch {
      this.#panel.notify(`The browser will not keep ${unsaved.name}, so a reload will lose it. `, button("Download it", () => this.#download()));
    }
    return unsaved;
  }

  /**
   * Shows the file that the form names.
   * @param {URLSearchParams} values
   * @param {AbortSignal} signal
   */
  async show(values, signal) {
    const file = await this.fetch(values.get("file") ?? "");
    signal.throwIfAborted();
    if (!file || file.id !== this.#file?.id) this.#display(file);
    return file;
  }

  /** @param {KernelFile} file */
  add(file) {
    this.#unsaved.set(file.id, file);
  }

  /**
   * Puts a changed text in the file's place, in a way that can be undone.
   * @param {KernelFile} file
   * @param {string} text
   * @param {string} what was done
   */
  revise(file, text, what) {
    const revised = { ...newFile(file.name, text), undo: { id: file.id, what } };
    this.#take(revised);
    this.#display(revised);
    this.#panel.change({});
  }

  /** @param {number} line */
  edit(line) {
    editLine(this.#area, line);
  }

  /** @param {KernelFile} file */
  #take(file) {
    this.add(file);
    this.#panel.set({ file: file.id, file_name: file.name });
  }

  /** @param {KernelFile | undefined} file */
  #display(file) {
    this.#file = file;
    const isBinary = file?.content instanceof Blob;
    this.#panel.form.set("assembly", typeof file?.content === "string" ? file.content.replace(/^\ufeff/, "") : "");
    find(this.#panel.form.element, "label:has(textarea)").hidden = isBinary;
    this.#describe();
  }

  #describe() {
    const { element: form } = this.#panel.form, undo = find(form, "[data-undo]"), file = this.#file;
    find(form, "[data-file-name]").textContent = file === example ? "The example" : (file?.name ?? "No file");
    if (!file?.undo && undo === document.activeElement) find(form, "[data-download]").focus();
    undo.hidden = !file?.undo;
    undo.textContent = `Undo ${file?.undo?.what}`;
  }

  #takeTyping() {
    const before = this.#file, old = typeof before?.content === "string" ? before.content : "";
    // A text area drops the byte-order mark and the carriage returns.
    const text = (old.startsWith("\ufeff") ? "\ufeff" : "") + (old.includes("\r\n") ? this.#area.value.replaceAll("\n", "\r\n") : this.#area.value);
    const isAnother = isReplaced(old, text);
    if (before && !location.hash.includes(before.id)) this.#unsaved.delete(before.id); // It was never a try.
    this.#file = newFile(isAnother || !before ? example.name : before.name, text);
    if (isAnother) this.#forgetLaunch(before, this.#file);
    this.#take(this.#file);
    this.#describe();
  }

  /** @param {File | undefined} picked */
  async #open(picked) {
    if (!picked) return;
    try {
      const file = await read(picked);
      this.#panel.notify();
      if (typeof file.content === "string" && file.content.includes("\ufffd")) {
        this.#panel.notify(`${file.name} has bytes that are not UTF-8, which a download will replace. The command “ldsperf fix” keeps them.`);
      }
      this.#forgetLaunch(this.#file, file);
      this.#take(file);
      this.#display(file);
      this.#panel.change({});
    } catch (error) {
      this.#panel.notify(/** @type {Error} */ (error).message);
    }
  }

  /**
   * Options that were given before there was a file are meant for the next one. Those of the last file are not.
   * @param {KernelFile | undefined} before
   * @param {KernelFile} next
   */
  #forgetLaunch(before, next) {
    const panel = this.#panel;
    panel.set({ shown: "", line: "", kind: "" });
    if (!before || before === example) return;
    const namesItsGPU = typeof next.content !== "string" || next.content.includes("amdgcn_target");
    const stale = [...launchFields, ...(namesItsGPU ? ["arch"] : [])].map((name) => panel.form.field(name)).filter((field) => field.value);
    if (stale.length === 0) return;
    const given = Object.fromEntries(stale.map(({ name, value }) => [name, value]));
    const listed = stale.map((field) => `${labelOf(field)} ${field.value}`).join(", ");
    panel.set(Object.fromEntries(stale.map(({ name }) => [name, ""])));
    panel.notify(`Cleared what was given for the last file: ${listed}. `, button("Use it for this one", () => {
      panel.notify();
      panel.change(given);
    }));
  }

  #download() {
    if (!this.#file) return;
    const url = URL.createObjectURL(new Blob([this.#file.content]));
    html("a", { href: url, download: this.#file.name }).click();
    URL.revokeObjectURL(url);
  }
}

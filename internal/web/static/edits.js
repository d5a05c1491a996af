// Applies findings' edits to a file.

/**
 * Lines that no edit touches stay as they are. New ones take the indentation and the line end of the line that they are for.
 * @param {string} text
 * @param {Edit[]} edits of one finding
 */
export function applyEdits(text, edits) {
  const mark = text.startsWith("\ufeff") ? "\ufeff" : "", lines = text.slice(mark.length).split(/(?<=\n)/);
  for (const [number, own] of Map.groupBy(edits, (edit) => edit.line)) {
    const [, indent, code, end] = /** @type {RegExpMatchArray} */ (lines[number - 1].match(/^([ \t]*)(.*?)(\r?\n)?$/s));
    const linesOf = (/** @type {Edit[]} */ list) => list.flatMap((edit) => edit.text?.split("\n") ?? []);
    const changes = own.filter((edit) => edit.action !== "insert_before");
    const result = [...linesOf(own.filter((edit) => edit.action === "insert_before")), ...(changes.length > 0 ? linesOf(changes) : [code])];
    lines[number - 1] = result.length === 0 ? "" : result.map((line) => indent + line).join(end ?? (text.includes("\r\n") ? "\r\n" : "\n")) + (end ?? "");
  }
  return mark + lines.join("");
}

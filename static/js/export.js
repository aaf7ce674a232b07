import { copyText } from "./clipboard.js";
import { h } from "./dom.js";
import { csvLine } from "./escape.js";
import { project } from "./project.js";

/**
 * @param {string} name
 * @param {() => (string | number | null)[][]} rows The first row holds the headings.
 */
export function csvButton(name, rows) {
  const onclick = () => {
    const lines = rows().map(csvLine);
    // Without the byte-order mark, Excel does not read the file as UTF-8.
    const href = URL.createObjectURL(new Blob(["\ufeff", ...lines], { type: "text/csv" }));
    h("a", { href, download: `${project.name}-${name}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 10_000);
  };
  return h("button", { class: "export", "data-key": "e", onclick }, "Export CSV");
}

/** @param {string} [fragment] */
export function absoluteAddress(fragment = location.hash) {
  return location.href.replace(/#.*/s, "") + fragment;
}

/** @param {string} [fragment] The default is the view that is shown now. */
export function copyLink(fragment) {
  copyText(absoluteAddress(fragment));
}

// A secret that the server gives only once.

import { button } from "../actions.js";
import { h, put } from "../ui.js";

/** Whether an element's text was copied. If not, it is left selected. */
async function copy(element) {
  try {
    await navigator.clipboard.writeText(element.textContent);
    return true;
  } catch {
    // Browsers have no navigator.clipboard over plain HTTP, except on localhost.
    getSelection().selectAllChildren(element);
    return document.execCommand("copy");
  }
}

/** Shows it in `place`, with the focus on a button that copies it. */
export function showSecret(place, what, secret) {
  const [code, said] = [h("code", {}, secret), h("span")];
  const copied = async () =>
    put(said, (await copy(code)) ? "Copied." : "It is selected. Copy it by hand.");
  const control = button("Copy", copied);
  const text = `Copy ${what} now. It is not shown again.`;
  put(place, h(".notice.good.stack", {}, text, h(".row", {}, code, control, said)));
  control.focus();
}

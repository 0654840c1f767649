// Buttons, forms and dialogs. An action runs once at a time, and its failure shows beside it.

import { keepFocus } from "./focus.js";
import { explain } from "./messages.js";
import { card, h, put } from "./ui.js";

export const problem = (error, retry, form) =>
  h(
    ".notice.bad.row",
    { role: "alert" },
    explain(error, form),
    retry && button("Try again", retry),
  );

const notices = new WeakMap();

/** The control stays enabled meanwhile, since a disabled one would lose the focus. */
async function once(control, action) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  const place = control.closest("form, .card, main") ?? control.parentElement;
  notices.get(place)?.remove();
  try {
    await action();
  } catch (error) {
    if (error.name === "AbortError") return;
    const notice = problem(error, null, control.form);
    notices.set(place, notice);
    if (control.isConnected)
      (control.closest(".heading") ?? control.closest(".row") ?? control).after(notice);
    else document.querySelector("main").prepend(notice);
    notice.scrollIntoView({ block: "nearest" });
  } finally {
    control.ariaBusy = null;
  }
}

/** Makes any element run `action`, which may be async, when it is clicked. */
export function acting(control, action) {
  // The second click of a double click may land on whatever the first one has put there.
  control.addEventListener("click", (event) => event.detail < 2 && once(control, action));
  return control;
}

export const button = (text, action, tone = "") =>
  acting(h(`button.${tone}`, { type: "button" }, text), action);

/** A form that hands `submit` its values and itself. */
export function form(label, submit, children, { tone = "primary", beside } = {}) {
  const onclick = (event) => event.detail > 1 && event.preventDefault();
  const send = h(`button.${tone}`, { onclick }, label);
  function onsubmit(event) {
    event.preventDefault();
    once(send, () => submit(Object.fromEntries(new FormData(send.form)), send.form));
  }
  return h("form", { onsubmit }, children, h(".row", {}, beside, send));
}

/** Opens a dialog. `build` is given the function that closes it, and a signal of its closing. */
export function dialog(title, build) {
  const [restore, open] = [keepFocus(), new AbortController()];
  function onclose() {
    open.abort();
    element.remove();
    restore();
  }
  const element = h("dialog", { "aria-label": title, onclose });
  document.body.append(
    put(
      element,
      card(
        title,
        build(() => element.close(), open.signal),
      ),
    ),
  );
  element.showModal();
  return element;
}

/** A form in a dialog that closes once `submit` succeeds. Resolves to whether it did. */
export const ask = (title, label, submit, children, tone) =>
  new Promise((resolve) => {
    dialog(title, (close) => {
      async function send(values, element) {
        await submit(values, element);
        resolve(true);
        close();
      }
      return form(label, send, children, { tone, beside: button("Cancel", close) });
    }).addEventListener("close", () => resolve(false));
  });

/** Asks before something that is hard to undo. */
export const confirm = (title, consequence, submit, label = "Delete") =>
  ask(title, label, submit, h("p", {}, consequence), "danger");

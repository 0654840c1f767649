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
  const place = control.closest("form, .card, main, .incidents") ?? control.parentElement;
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
    error.control?.focus();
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

/**
 * A form in a dialog that closes once `submit` succeeds. Resolves to its result or true, or to
 * false if the user cancels. Once it is sent, it can be cancelled only if its result has an `undo`.
 */
export const ask = (title, label, submit, children, { tone, undo } = {}) =>
  new Promise((resolve) => {
    const late = h(".stack.warn", { "aria-live": "polite" });
    let isSent = false;

    function cancel(event) {
      if (!isSent || undo || late.firstChild) return element.close();
      event?.preventDefault();
      put(late, "It has been sent, so it is too late to cancel. Waiting for the server…");
    }

    async function send(values, form) {
      isSent = true;
      try {
        const result = await submit(values, form);
        if (!element.open) return await undo?.(result);
        resolve(result ?? true);
        element.close();
      } finally {
        isSent = false;
        put(late);
      }
    }

    const element = dialog(title, () =>
      form(label, send, [children, late], { tone, beside: button("Cancel", cancel) }),
    );
    element.addEventListener("cancel", cancel);
    element.addEventListener("close", () => resolve(false));
  });

/** Asks before something that is hard to undo. */
export const confirm = (title, consequence, submit, label = "Delete") =>
  ask(title, label, submit, h("p", {}, consequence), { tone: "danger" });

/** Does `submit`, and first asks about any `warnings`. If the user declines, its action just ends. */
export async function confirmed(title, warnings, submit, label) {
  const text = warnings.filter(Boolean).join(" ");
  if (!text) return submit();
  if (!(await confirm(title, text, submit, label)))
    throw new DOMException("The user declined.", "AbortError");
}

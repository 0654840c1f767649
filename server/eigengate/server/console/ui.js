// Building blocks. Text only ever becomes a text node, so no name can act as markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null)
      element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replaces an element's content, leaving out whatever is false or missing. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

/** h("p.soft", { title }, ...children) */
export function h(selector, attributes, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = fill(document.createElement(tag || "div"), attributes, children);
  element.classList.add(...classes.filter(Boolean));
  return element;
}

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const heading = (title, ...beside) =>
  h(".row.heading", {}, h("h1", {}, title), h(".row", {}, beside));
export const card = (title, ...children) =>
  h("section.card", {}, title && h("h2", {}, title), children);
export const empty = (...text) => h("p.empty", {}, text);
export const soft = (...text) => h("p.soft", {}, text);
export const badge = (text, tone) => h(`span.badge.${tone}`, {}, text);
export const button = (text, onclick, tone = "") =>
  h(`button.${tone}`, { type: "button", onclick }, text);
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;
export const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
export const moment = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const list = (text) =>
  text
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
export const figure = (src, caption) =>
  h("figure", {}, h("img", { src, alt: caption }), h("figcaption", {}, caption));

export const facts = (entries) =>
  h(
    "dl",
    {},
    Object.entries(entries).map(([name, value]) =>
      h("", {}, h("dt", {}, name), h("dd", {}, value)),
    ),
  );

export const row = (cells) =>
  h(
    "tr",
    {},
    cells.map((cell) => h("td", {}, cell)),
  );

export function table(headers, rows) {
  const head = h(
    "thead",
    {},
    h(
      "tr",
      {},
      headers.map((header) => h("th", {}, header)),
    ),
  );
  return h(".scroll", { tabindex: 0 }, h("table", {}, head, h("tbody", {}, rows.map(row))));
}

export function problem(error, retry) {
  const advice = error.code === "permission_denied" ? " Sign in with a key that has it." : "";
  const text = `${error.message.replace(/^./, (first) => first.toUpperCase()).replace(/\.$/, "")}.${advice}`;
  return h(".notice.bad.row", { role: "alert" }, text, retry && button("Try again", retry));
}

/** A place that shows what `build` gives, its wait or its error. The latest `load` wins. */
export function region(...initial) {
  const element = h(".stack", { "aria-live": "polite" }, initial);
  let latest;
  element.load = async (build) => {
    const turn = {};
    latest = turn;
    const waiting = setTimeout(
      () => latest === turn && element.prepend(soft("Loading…")),
      element.firstChild ? 600 : 0,
    );
    const content = await build().catch((error) => problem(error, () => element.load(build)));
    clearTimeout(waiting);
    if (latest === turn) put(element, content);
  };
  return element;
}

export const field = (label, name, attributes = {}) =>
  h("label", {}, label, h("input", { name, autocomplete: "off", ...attributes }));
export const check = (label, name, checked) =>
  h("label", {}, h("input", { type: "checkbox", name, checked }), label);

/** `options` is a list of [value, text]. */
export function choice(label, name, options, selected, onchange = () => {}) {
  const items = options.map(([value, text]) =>
    h("option", { value, selected: value === selected }, text),
  );
  return h("label", {}, label, h("select", { name, onchange, "aria-label": label }, items));
}

/** A form that hands its values to `submit`, and shows what that throws. */
export function form(label, submit, children, { tone = "primary", beside } = {}) {
  const outcome = h(".stack");
  const send = h(`button.${tone}`, {}, label);
  async function onsubmit(event) {
    event.preventDefault();
    if (send.ariaBusy) return;
    send.ariaBusy = "true";
    put(outcome);
    await submit(Object.fromEntries(new FormData(event.target))).catch((error) =>
      put(outcome, problem(error)),
    );
    send.ariaBusy = null;
  }
  return h("form", { onsubmit }, children, outcome, h(".row", {}, beside, send));
}

/** Opens a dialog. `build` is given the function that closes it. */
export function dialog(title, build) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() });
  document.body.append(
    put(
      element,
      card(
        title,
        build(() => element.close()),
      ),
    ),
  );
  element.showModal();
  return element;
}

/** A form in a dialog that closes once `submit` succeeds. */
export function ask(title, label, submit, children, tone) {
  dialog(title, (close) =>
    form(label, (values) => submit(values).then(close), children, {
      tone,
      beside: button("Cancel", close),
    }),
  );
}

export const confirmDeletion = (title, consequence, submit, label = "Delete") =>
  ask(title, label, submit, h("p", {}, consequence), "danger");

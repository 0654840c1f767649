// Building blocks. Text only ever becomes a text node, so no name can act as markup.

import { keepFocus } from "./focus.js";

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
  const restore = element.contains(document.activeElement) && keepFocus();
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (restore) restore();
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
export const count = (n, one, many = `${one}s`) => `${n.toLocaleString()} ${n === 1 ? one : many}`;
export const percent = (share) => `${Number((100 * share).toPrecision(2))}%`;
export const moment = (time) =>
  new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "medium" });
export const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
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

/** Hands the user a file to save. */
export function download(name, content) {
  const link = h("a", { href: URL.createObjectURL(content), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

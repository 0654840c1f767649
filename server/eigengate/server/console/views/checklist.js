// Several names to pick from a list.

import { h, put, soft } from "../ui.js";

/** `offer(names)` changes what can be picked, and by default keeps what is `picked()`. */
export function checklist(label, name, picked, nothing) {
  const boxes = h(".row.checklist");
  const element = h("fieldset", { name, "aria-label": label }, h("legend", {}, label), boxes);

  function draw(names, ticked) {
    const box = (value) =>
      h(
        "label",
        {},
        h("input", { type: "checkbox", value, checked: ticked.includes(value) }),
        value,
      );
    const all = [...new Set([...names, ...ticked])].sort();
    put(boxes, all.length ? all.map(box) : soft(nothing));
  }

  element.picked = () => [...boxes.querySelectorAll(":checked")].map((box) => box.value);
  element.offer = (names, ticked = element.picked()) => draw(names, ticked);
  draw([], picked);
  return element;
}

// Choosing groups, for a person or a door. Doors tell "lab" from "Lab", and people do not.

import { button } from "../actions.js";
import { all, call } from "../api.js";
import { can } from "../session.js";
import { h, list, put } from "../ui.js";
import { checklist } from "./checklist.js";

const COLLATOR = new Intl.Collator([], { sensitivity: "accent" });

/** The one of the `known` groups that a name stands for, or else that name. */
export const meant = (name, known) =>
  known.includes(name) ? name : (known.find((x) => !COLLATOR.compare(x, name)) ?? name);

/** The groups that are `held` by someone in a gallery, and all that are `known` to it or its doors. */
export async function groupsOf(gallery, signal) {
  const [{ groups: held }, doors] = await Promise.all([
    call("Gallery/ListGroups", { gallery }, { signal }),
    can("Door/ListDoors") ? all("Door/ListDoors", "doors", {}, { signal }) : [],
  ]);
  const admitted = doors.flatMap((door) => (door.gallery === gallery ? door.rules.groups : []));
  return { held, known: [...new Set([...held, ...admitted])] };
}

/** `use(gallery)` offers its groups. `values()` gives those that are ticked or typed. */
export function groupPicker(chosen, { warnsOfEmpty = false } = {}) {
  const element = checklist("Groups", "groups", chosen, "Nobody is in a group yet.");
  const warning = h(".stack.warn", { "aria-live": "polite" });
  let [held, known] = [chosen, []];

  function warn() {
    const unheld = element.picked().filter((name) => !held.includes(name));
    put(warning, warnsOfEmpty && unheld.length > 0 && `Nobody is in ${unheld.join(" or ")} yet.`);
  }

  function add() {
    const picked = element.picked();
    for (const name of list(input.value)) picked.push(meant(name, [...known, ...picked]));
    element.offer(known, picked);
    input.value = "";
    warn();
  }

  function onkeydown(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    add();
  }

  const label = "New group";
  const input = h("input", { placeholder: label, "aria-label": label, onkeydown });
  element.append(h(".joined", {}, input, button("Add", add)), warning);
  element.addEventListener("change", warn);
  element.use = async (gallery) => {
    ({ held, known } = await groupsOf(gallery));
    element.offer(known);
    warn();
  };
  element.values = () => {
    add();
    return element.picked();
  };
  return element;
}

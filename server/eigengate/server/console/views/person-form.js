// The form for a person's details.

import { button, form } from "../actions.js";
import { call } from "../api.js";
import { editing } from "../editing.js";
import { session } from "../session.js";
import { field, h } from "../ui.js";
import { checklist } from "./checklist.js";
import { dateField, timeIn, typed } from "./date-field.js";

export const LABELS = {
  displayName: "Name",
  card: "Card number",
  groups: "Groups",
  validFrom: "Valid from",
  validUntil: "Valid until",
  consentReference: "Consent reference",
  consentUntil: "Consent until, then erased",
};
export const TIMES = ["validFrom", "validUntil", "consentUntil"];

/** A `checklist` that can also take a new group. `add()` ticks whichever one has been typed. */
function groupPicker(known, chosen) {
  const element = checklist(LABELS.groups, "groups", chosen, "Nobody is in a group yet.");
  element.add = () => {
    const group = input.value.trim();
    if (!group) return;
    element.offer([...known, group]);
    [...element.querySelectorAll("[type=checkbox]")].find((x) => x.value === group).checked = true;
    input.value = "";
  };
  function onkeydown(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    element.add();
  }
  const label = "New group";
  const input = h("input", { placeholder: label, "aria-label": label, onkeydown });
  element.offer(known);
  element.append(h(".joined", {}, input, button("Add", element.add)));
  return element;
}

/** Reads the person afresh, and gives them with a form that calls `saved` when it is done. */
export async function personForm(gallery, personId, saved, beside) {
  async function read() {
    const { person } = await call("Gallery/GetPerson", { gallery, personId });
    const values = { ...person.details, groups: person.details.groups.toSorted() };
    for (const name of TIMES) values[name] = typed(name, person.details[name]);
    return { person, values, version: person.version };
  }

  function write(changes, version) {
    const details = { ...changes };
    for (const name of TIMES) if (name in changes) details[name] = timeIn(element.elements[name]);
    const updateMask = Object.keys(changes).join(",");
    return call("Gallery/UpdatePerson", { gallery, personId, details, updateMask, version });
  }

  const [{ person, values, save }, { groups }] = await Promise.all([
    editing(read, write),
    call("Gallery/ListGroups", { gallery }),
  ]);
  const isAdmin = session.own.key.scopes.includes("SCOPE_ADMIN");
  const picker = groupPicker(groups, values.groups);

  async function submit({ cardOnly, ...entered }) {
    picker.add();
    entered.groups = picker.picked();
    if (isAdmin) entered.cardOnly = Boolean(cardOnly);
    await save(entered, element);
    await saved();
  }

  const input = (name) =>
    TIMES.includes(name)
      ? dateField(LABELS[name], name, values[name])
      : field(LABELS[name], name, { value: values[name] });
  const inputs = (...names) => h(".columns.pairs", {}, names.map(input));
  const cardOnly = h("input", { type: "checkbox", name: "cardOnly", checked: values.cardOnly });
  const element = form(
    "Save",
    submit,
    [
      inputs("displayName", "card", "validFrom", "validUntil", "consentReference", "consentUntil"),
      picker,
      isAdmin && h("label", {}, cardOnly, "Card alone, with no face check"),
    ],
    { beside },
  );
  return { person, element };
}

// The form for a person's details.

import { button, form } from "../actions.js";
import { call } from "../api.js";
import { editing } from "../editing.js";
import { session } from "../session.js";
import { field, h } from "../ui.js";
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

function groupPicker(known, chosen) {
  const option = (value, checked) =>
    h("label", {}, h("input", { type: "checkbox", name: "group", value, checked }), value);
  const options = h(
    ".row.groups",
    {},
    [...new Set([...chosen, ...known])].map((group) => option(group, chosen.includes(group))),
  );
  function add() {
    const group = input.value.trim();
    const listed = [...options.querySelectorAll("input")].find((box) => box.value === group);
    if (listed) listed.checked = true;
    else if (group) options.append(option(group, true));
    input.value = "";
  }
  function onkeydown(event) {
    if (event.key !== "Enter") return;
    event.preventDefault();
    add();
  }
  // It has the boxes' name, so that a group that was typed but not added is saved too.
  const input = h("input", {
    name: "group",
    placeholder: "New group",
    "aria-label": "New group",
    autocomplete: "off",
    onkeydown,
  });
  return h(
    "fieldset.picker",
    { name: "groups", "aria-label": LABELS.groups },
    h("legend", {}, LABELS.groups),
    options,
    h(".joined", {}, input, button("Add", add)),
  );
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

  async function submit({ group: _, cardOnly, ...entered }) {
    const ticked = new FormData(element).getAll("group").map((group) => group.trim());
    entered.groups = [...new Set(ticked)].filter(Boolean).sort();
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
      groupPicker(groups, values.groups),
      isAdmin && h("label", {}, cardOnly, "Card alone, with no face check"),
    ],
    { beside },
  );
  return { person, element };
}

// The form for a person's details.

import { ask, confirmed, form } from "../actions.js";
import { call } from "../api.js";
import { editing } from "../editing.js";
import { session } from "../session.js";
import { field, h } from "../ui.js";
import { dateField, timeIn, typed } from "./date-field.js";
import { after, nameOf } from "./faces.js";
import { groupPicker } from "./groups.js";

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

/**
 * Reads the person afresh, and gives them with a form that calls `saved` when it is done.
 * `settle()` has any unsaved details saved, and resolves to false if the user would rather not.
 */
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

  const { person, values, save } = await editing(read, write);
  const picker = groupPicker(values.groups);
  await picker.use(gallery);
  const isAdmin = session.own.key.scopes.includes("SCOPE_ADMIN");

  function entered() {
    const { cardOnly, ...texts } = Object.fromEntries(new FormData(element));
    return { ...texts, groups: picker.values(), ...(isAdmin && { cardOnly: Boolean(cardOnly) }) };
  }

  async function store() {
    const [now, end] = [entered(), timeIn(element.elements.consentUntil)];
    const erasure =
      end &&
      now.consentUntil !== values.consentUntil &&
      `${nameOf(person)} and their pictures will be erased for good ${after(end)}. To end only their access, use “Valid until”.`;
    await confirmed("Set an erasure?", [erasure], () => save(now, element), "Erase them then");
    clean = JSON.stringify(now);
  }

  const settle = async () =>
    JSON.stringify(entered()) === clean ||
    ask("Save your changes first?", "Save and go on", store, [
      h("p", {}, `You have changed the details of ${nameOf(person)}.`),
    ]);

  const input = (name) =>
    TIMES.includes(name)
      ? dateField(LABELS[name], name, values[name])
      : field(LABELS[name], name, { value: values[name] });
  const inputs = (...names) => h(".columns.pairs", {}, names.map(input));
  const cardOnly = h("input", { type: "checkbox", name: "cardOnly", checked: values.cardOnly });
  const element = form(
    "Save",
    () => store().then(saved),
    [
      inputs("displayName", "card", "validFrom", "validUntil", "consentReference", "consentUntil"),
      picker,
      isAdmin && h("label", {}, cardOnly, "Card alone, with no face check"),
    ],
    { beside },
  );
  let clean = JSON.stringify(entered());
  return { person, element, settle };
}

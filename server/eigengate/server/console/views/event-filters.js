// The form that filters events. Its values are kept in the address.

import { all } from "../api.js";
import { remember } from "../place.js";
import { can } from "../session.js";
import { choice, field, h, timeZone } from "../ui.js";
import { dateField, timeIn } from "./date-field.js";
import { REASONS } from "./door-words.js";
import { FAULTS } from "./trail.js";

const OUTCOMES = {
  "Any event": {},
  Allowed: { allowed: true },
  Denied: { allowed: false },
  "Alarms and devices": { kinds: FAULTS },
  Trials: { kinds: ["EVENT_KIND_TRIAL"] },
};

/** Each door that there is or was, as an option. */
export async function doorOptions(signal) {
  const filter = { kinds: ["EVENT_KIND_DOOR_DELETED"] };
  const [doors, deletions] = await Promise.all([
    all("Door/ListDoors", "doors", {}, { signal }),
    all("Audit/ListEvents", "events", { filter }, { signal }),
  ]);
  const options = new Map(doors.map(({ name }) => [name, name]));
  for (const { door } of deletions) if (!options.has(door)) options.set(door, `${door} (deleted)`);
  return options;
}

/**
 * A form that begins with the values that were `asked` for. Its `filter()` is an EventFilter, and
 * its `keep(cause, more)` puts its values in the address. With a `gallery`, `person` is an exact id.
 */
export function filterForm(doors, asked, changed) {
  const text = (label, name, placeholder, more) =>
    field(label, name, { placeholder, value: asked[name], ...more });
  const menu = (label, name, options) => choice(label, name, options, asked[name]);
  const unlisted = asked.door && !doors.has(asked.door) ? [[asked.door, asked.door]] : [];
  const outcomes = Object.keys(OUTCOMES).map((name, index) => [index ? name : "", name]);
  const form = h(
    "form.filters",
    {
      role: "search",
      oninput: (event) => changed(event.target),
      onsubmit: (event) => event.preventDefault(),
    },
    menu("Door", "door", [["", "Any door"], ...doors, ...unlisted]),
    text("Person", "person", "Name or id", { type: "search" }),
    can("Gallery/GetPerson") && text("Card", "card", "Number"),
    menu("Outcome", "outcome", outcomes),
    menu("Reason", "reason", [["", "Any reason"], ...REASONS]),
    dateField("From", "from", asked.from),
    dateField("Until", "until", asked.until),
    text("After, on each day", "after", "18:00"),
    text("Before, on each day", "before", "07:00"),
  );

  function values() {
    const entered = Object.fromEntries(new FormData(form));
    return { ...entered, gallery: entered.person === asked.person ? asked.gallery : undefined };
  }

  form.keep = (cause, more) => remember("events", { ...values(), ...more }, cause);
  form.filter = () => {
    const { door, gallery, person, card = "", outcome, reason, after, before } = values();
    const [since, until] = [form.elements.from, form.elements.until].map(timeIn);
    if (since && until && since >= until) throw new Error("“Until” is before “From”");
    const [start, end] = [after.trim(), before.trim()];
    return {
      door,
      ...(gallery ? { gallery, personId: person } : { personSearch: person }),
      card: card.trim(),
      ...OUTCOMES[outcome],
      reasons: reason ? [reason] : [],
      since,
      until,
      dayTimes: start || end ? { start, end, timeZone } : null,
    };
  };
  return form;
}

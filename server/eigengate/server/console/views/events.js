// History: the audit trail and the daily report, under one set of filters.

import { button } from "../actions.js";
import { all, call } from "../api.js";
import { paged } from "../regions.js";
import { card, choice, download, empty, field, h, heading, put, soft, table } from "../ui.js";
import { describeDay } from "./door-words.js";
import { FAULTS, person, trail } from "./trail.js";

const PAGE = 50;
const DAY = { type: "date", max: "9999-12-31" };
const OUTCOMES = {
  "Any event": {},
  Allowed: { allowed: true },
  Denied: { allowed: false },
  "Alarms and devices": { kinds: FAULTS },
  Trials: { kinds: ["EVENT_KIND_TRIAL"] },
};
const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
const today = () => new Date().toLocaleDateString("sv");
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "short" });
const clock = (time) => CLOCK.format(new Date(time));

/** The local midnight at which a day begins, or the one so many days later. */
function midnight(day, later = 0) {
  const time = new Date(`${day}T00:00`);
  time.setDate(time.getDate() + later);
  // A year that is still being typed sets no limit.
  return time.getFullYear() > 1969 && time.getFullYear() < 10000 ? time.toISOString() : undefined;
}

/** A form whose `filter()` is an EventFilter. `asked` is the door or person in the fragment. */
function filterForm(doors, asked, oninput) {
  const names = [...new Set([...doors.map(({ name }) => name), asked.door])].filter(Boolean);
  const options = (list) => list.map((name) => [name, name]);
  const form = h(
    "form.filters",
    { role: "search", oninput, onsubmit: (event) => event.preventDefault() },
    choice("Door", "door", [["", "Any door"], ...options(names)], asked.door),
    field("Person", "person", { type: "search", placeholder: "Name or id", value: asked.personId }),
    choice("Outcome", "outcome", options(Object.keys(OUTCOMES))),
    field("From", "from", DAY),
    field("Until", "until", DAY),
  );
  form.filter = () => {
    const { door, person, outcome, from, until } = Object.fromEntries(new FormData(form));
    const [since, end] = [midnight(from), midnight(until, 1)];
    if (since >= end) throw new Error("“Until” is before “From”");
    const { gallery, personId } = asked;
    const whose = person === personId ? { gallery, personId } : { personSearch: person };
    return { door, ...whose, ...OUTCOMES[outcome], since, until: end };
  };
  return form;
}

function report(filter, signal) {
  const read = async (pageToken, signal) =>
    call("Audit/ListAttendance", { filter: filter(), timeZone, pageToken }, { signal });
  const cells = (one) => [
    describeDay(one.day),
    person(one.gallery, one.personId, one.displayName, one.personNumber),
    h("span.soft", {}, [one.personId, one.gallery].filter(Boolean).join(" · ")),
    h("span", { "data-label": "first" }, clock(one.firstEntry)),
    h("span", { "data-label": "last" }, clock(one.lastEntry)),
    h("span", { "data-label": "entries" }, one.entries),
  ];
  const draw = (found) =>
    found.length
      ? table(
          ["Day", "Person", "Id and gallery", "First entry", "Last entry", "Entries"],
          found.map(cells),
        )
      : empty("Nobody came in.");
  const turns = ["Earlier days", "Later days"];
  return paged(read, "attendance", draw, signal, { turns, every: 10_000 });
}

export default async function view({ name, more, signal }) {
  const asked = { door: { door: more[0] }, person: { gallery: more[0], personId: more[1] } }[name];
  const doors = await all("Door/ListDoors", "doors", {}, { signal });
  const form = filterForm(doors, asked ?? {}, () => list.restart());
  const [shown, tabs] = [h(".stack"), h(".row.tabs")];
  let [list, isReport, showing] = [];

  function show(wantsReport) {
    showing?.abort();
    [isReport, showing] = [wantsReport, new AbortController()];
    const { from, until, person, outcome } = form.elements;
    outcome.disabled = isReport;
    // The report begins with its earliest day, which is seldom the one that is wanted.
    if (isReport && !(from.value || until.value || person.value)) from.value = today();
    const ended = AbortSignal.any([signal, showing.signal]);
    list = isReport ? report(form.filter, ended) : trail(form.filter, PAGE, ended);
    const buttons = [
      button("Event list", () => show(false)),
      button("Daily report", () => show(true)),
    ];
    for (const [index, tab] of buttons.entries()) tab.ariaPressed = index === Number(isReport);
    put(tabs, buttons, list.state);
    put(shown, list);
  }

  async function save() {
    const [rpc, request, file] = isReport
      ? ["Audit/ExportAttendance", { timeZone }, "daily-report"]
      : ["Audit/ExportEvents", {}, "events"];
    const lines = await all(rpc, "lines", { ...request, filter: form.filter() }, { signal });
    download(`${file}-${today()}.csv`, new Blob(lines, { type: "text/csv" }));
  }

  show(false);
  return [
    heading("Events", button("Export CSV", save)),
    card("", form),
    card("", h(".row.heading", {}, tabs, soft(`Times are in ${timeZone}.`)), shown),
  ];
}

// History: the audit trail, the daily report and who is refused, under one set of filters.

import { button } from "../actions.js";
import { all, call } from "../api.js";
import { live, paged } from "../regions.js";
import { card, download, empty, h, heading, moment, put, soft, table, timeZone } from "../ui.js";
import { describeDay } from "./door-words.js";
import { doorOptions, filterForm } from "./event-filters.js";
import { person, trail } from "./trail.js";

const PAGE = 50;
const today = () => new Date().toLocaleDateString("sv");
const CLOCK = new Intl.DateTimeFormat([], { timeStyle: "short" });
const clock = (time) => CLOCK.format(new Date(time));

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

function refused(filter, signal) {
  const read = async (signal) => call("Audit/ListRefused", { filter: filter() }, { signal });
  const cells = (one) => [
    person(one.gallery, one.personId, one.displayName, one.personNumber),
    h("span", { "data-label": "refusals" }, one.refusals),
    h("span", { "data-label": "last" }, moment(one.lastTime)),
  ];
  const draw = ({ people }) =>
    people.length
      ? table(["Person", "Refusals", "Last refused"], people.map(cells))
      : empty("Nobody who is known was refused.");
  const element = live(read, draw, signal, { every: 10_000 });
  return Object.assign(element, { restart: element.refresh });
}

// By their names in the address.
const TABS = new Map([
  ["", ["Event list", (filter, signal) => trail(filter, PAGE, signal)]],
  ["report", ["Daily report", report]],
  ["refused", ["Refused often", refused]],
]);

export default async function view({ name, more, query, signal }) {
  const linked = { door: { door: more[0] }, person: { gallery: more[0], person: more[1] } }[name];
  const form = filterForm(await doorOptions(signal), linked ?? query, (control) => {
    form.keep(control, { show: tab });
    list.restart();
  });
  const [shown, tabs] = [h(".stack"), h(".row.tabs")];
  let [list, tab, showing] = [];

  function show(wanted) {
    showing?.abort();
    [tab, showing] = [wanted, new AbortController()];
    const { from, until, person, outcome } = form.elements;
    outcome.disabled = tab !== "";
    // The report begins with its earliest day, which is seldom the one that is wanted.
    if (tab === "report" && !(from.value || until.value || person.value)) from.value = today();
    list = TABS.get(tab)[1](form.filter, AbortSignal.any([signal, showing.signal]));
    put(tabs, [...TABS].map(tabButton), list.state);
    put(shown, list);
  }

  function tabButton([name, [text]]) {
    const control = button(text, () => {
      show(name);
      form.keep(control, { show: name });
    });
    control.ariaPressed = name === tab;
    return control;
  }

  async function save() {
    const [rpc, file] =
      tab === "report" ? ["ExportAttendance", "daily-report"] : ["ExportEvents", "events"];
    const filter = { ...form.filter(), ...(tab === "refused" && { allowed: false }) };
    const lines = await all(`Audit/${rpc}`, "lines", { filter, timeZone }, { signal });
    download(`${file}-${today()}.csv`, new Blob(lines, { type: "text/csv" }));
  }

  show(TABS.has(query.show) ? query.show : "");
  return [
    heading("Events", button("Export CSV", save)),
    card("", form),
    card("", h(".row.heading", {}, tabs, soft(`Times are in ${timeZone}.`)), shown),
  ];
}

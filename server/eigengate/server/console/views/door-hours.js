// The controls for a door's hours and holidays.

import { button } from "../actions.js";
import { check, field, h, put, soft } from "../ui.js";
import { dateField, timeIn, typed } from "./date-field.js";
import { DAYS, isOvernight, weekday } from "./door-words.js";

const CLOCK = {
  required: true,
  pattern: "([01]?\\d|2[0-3]):[0-5]\\d|24:00",
  size: 5,
  title: "A time such as 08:30",
};
const WORKDAYS = { days: DAYS.slice(0, 5).map(weekday), start: "08:00", end: "18:00" };

/** Rows that can be added and removed. `values()` gives each one's `read()`. */
function rows({ label, name, add, hint }, values, blank, draw) {
  const [list, adding] = [h(".row"), button(add, append)];

  function removable(value) {
    const row = draw(value);
    function remove() {
      row.remove();
      adding.focus();
    }
    row.append(button("Remove", remove));
    return row;
  }

  function append() {
    list.appendChild(removable(blank)).querySelector("input").focus();
  }

  const element = h(
    "fieldset",
    { name, "aria-label": label },
    h("legend", {}, label),
    put(list, values.map(removable)),
    h(".row", {}, adding, soft(hint)),
  );
  element.values = () => [...list.children].map((row) => row.read());
  return element;
}

function windowRow({ days, start, end, groups = [] }) {
  const nextDay = h("span.soft", { "aria-live": "polite" });
  const explain = () => put(nextDay, isOvernight(row.read()) && "next day");
  const row = h(
    ".row.window",
    { oninput: explain },
    h(
      ".row",
      {},
      DAYS.map((day) => check(day.slice(0, 3), null, days.includes(weekday(day)))),
    ),
    field("From", null, { ...CLOCK, value: start }),
    field("Until", null, { ...CLOCK, value: end }),
    nextDay,
    groups.length > 0 && soft(`for ${groups.join(", ")}`),
  );
  const inputs = row.querySelectorAll("input");
  row.read = () => ({
    days: DAYS.filter((_, index) => inputs[index].checked).map(weekday),
    start: inputs[7].value,
    end: inputs[8].value,
    groups,
  });
  explain();
  return row;
}

function holidayRow(value) {
  const row = h(".row.holiday", {}, dateField("Holiday", "holiday", value, "YYYY-MM-DD"));
  const input = Object.assign(row.querySelector("input"), { required: true });
  return Object.assign(row, { read: () => typed("holiday", timeIn(input)).slice(0, 10) });
}

export const hoursControl = (windows) =>
  rows(
    { label: "Hours", name: "windows", add: "Add hours", hint: "With none, it admits all day." },
    windows,
    WORKDAYS,
    windowRow,
  );

export const holidaysControl = (holidays) =>
  rows(
    { label: "Holidays", name: "holidays", add: "Add holiday", hint: "No hours begin on these." },
    holidays,
    "",
    holidayRow,
  );

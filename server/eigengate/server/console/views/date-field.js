// Dates as people type them, in the browser's zone. As in the SDK, a date alone in an "until"
// includes that whole day. The browser's own date input yields nothing for what it cannot read.

import { button } from "../actions.js";
import { h, put } from "../ui.js";

const DATE = /(\d{4})(?:(\d\d)(\d\d)|[-/. ](\d\d?)[-/. ](\d\d?))/;
const CLOCK = /(?:[ ,T]*(\d\d?)[:.h ]?(\d\d)(?::(\d\d))?)?/;
const TYPED = new RegExp(`^${DATE.source}${CLOCK.source}$`, "i");
const isEnd = (name) => /until$/i.test(name);
const two = (number) => String(number).padStart(2, "0");

function parsed(name, text) {
  const parts = TYPED.exec(text.trim())?.slice(1).filter(Boolean).map(Number);
  if (!parts) return null;
  const [year, month, day, hour, minute = 0, second = 0] = parts;
  const date = new Date(year, month - 1, day);
  const isReal = year >= 1900 && date.getMonth() === month - 1 && date.getDate() === day;
  if (!isReal || hour > 23 || minute > 59 || second > 59) return null;
  const whole = hour === undefined && isEnd(name);
  return new Date(year, month - 1, day + Number(whole), hour ?? 0, minute, second);
}

/** The day by which a time is known in the field `name`, and whether it needs a clock too. */
function dayOf(name, time) {
  const date = new Date(time);
  const clock = +date !== +new Date(date.getFullYear(), date.getMonth(), date.getDate());
  return { date: new Date(date - Number(!clock && isEnd(name))), clock };
}

/** A time from the API, as it would be typed. */
export function typed(name, time) {
  if (!time) return "";
  const { date, clock } = dayOf(name, time);
  const day = `${date.getFullYear()}-${two(date.getMonth() + 1)}-${two(date.getDate())}`;
  return clock ? `${day} ${two(date.getHours())}:${two(date.getMinutes())}` : day;
}

/** A time from the API, in the reader's own words. */
export function spoken(name, time) {
  const { date, clock } = dayOf(name, time);
  return date.toLocaleString([], { dateStyle: "medium", timeStyle: clock ? "short" : undefined });
}

/** The time in a field, or null if it is empty. Throws if it cannot be read. */
export function timeIn(input) {
  const time = parsed(input.name, input.value);
  if (time || !input.value.trim()) return time;
  const message = `“${input.ariaLabel.split(",")[0]}” is not a date. Write the year first, as in 2030-12-31`;
  throw Object.assign(new Error(message), { control: input });
}

export function dateField(label, name, value, placeholder = "YYYY-MM-DD HH:MM") {
  const meaning = h("span");
  function explain() {
    const time = parsed(name, input.value);
    const whole = time && isEnd(name) && !dayOf(name, time).clock;
    put(meaning, time && spoken(name, time), whole && ", all day");
  }
  const input = h("input", {
    name,
    value,
    "aria-label": label,
    placeholder,
    autocomplete: "off",
    oninput: explain,
  });
  const calendar = h("input", {
    type: "date",
    tabindex: -1,
    "aria-hidden": "true",
    oninput: (event) => event.stopPropagation(),
    onchange() {
      input.value = calendar.value;
      input.dispatchEvent(new Event("input", { bubbles: true }));
    },
  });
  const open = button("▾", () => {
    calendar.value = typed(name, parsed(name, input.value)).slice(0, 10);
    calendar.showPicker();
  });
  open.ariaLabel = open.title = "Calendar";
  explain();
  return h("label", {}, label, h(".joined", {}, input, open, calendar), meaning);
}

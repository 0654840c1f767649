// The dialog that creates a door or edits its rules.

import { ask, button } from "../actions.js";
import { call } from "../api.js";
import { galleries } from "../place.js";
import { check, choice, field, h, list, soft } from "../ui.js";

const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
const wire = (day) => `WEEKDAY_${day.toUpperCase()}`;
const MODES = [
  ["DOOR_MODE_CARD_AND_FACE", "Card and face"],
  ["DOOR_MODE_FACE_ONLY", "Face only: a mask can pass"],
];
const LIVENESS = [
  ["LIVENESS_RULE_AUTO", "If the server has the model"],
  ["LIVENESS_RULE_REQUIRED", "Always"],
  ["LIVENESS_RULE_OFF", "Never: a photograph can pass"],
];
const LIMITS = {
  cardFailures: "Failures that lock a card out",
  doorFailures: "Failures that raise an alarm",
  lockoutSeconds: "Seconds of lockout",
};
const NEW = {
  groups: [],
  windows: [],
  holidays: [],
  cardFailures: 5,
  doorFailures: 20,
  lockoutSeconds: 60,
};
const CLOCK = { required: true, pattern: "\\d?\\d:\\d\\d", size: 5, title: "A time such as 08:30" };

export function describeWindow({ days, start, end }) {
  const open = DAYS.filter((day) => days.includes(wire(day)));
  const names = open.map((day) => day.slice(0, 3));
  const unbroken =
    open.length > 2 && DAYS.indexOf(open.at(-1)) - DAYS.indexOf(open[0]) < open.length;
  return `${unbroken ? `${names[0]}–${names.at(-1)}` : names.join(", ")} ${start}–${end}`;
}

function windowRow({ days, start, end }) {
  const element = h(
    ".row",
    { role: "group", "aria-label": "Hours" },
    DAYS.map((day) => check(day.slice(0, 3), null, days.includes(wire(day)))),
    field("From", null, { ...CLOCK, value: start }),
    field("Until", null, { ...CLOCK, value: end }),
    button("Remove", () => element.remove()),
  );
  return element;
}

function windowOf(element) {
  const inputs = [...element.querySelectorAll("input")];
  return {
    days: DAYS.filter((_, index) => inputs[index].checked).map(wire),
    start: inputs[7].value,
    end: inputs[8].value,
  };
}

export default async function editDoor(door, changed) {
  const rules = door?.rules ?? NEW;
  const windows = h(".stack", {}, rules.windows.map(windowRow));
  const workdays = { days: DAYS.slice(0, 5).map(wire), start: "08:00", end: "18:00" };
  // If the list cannot be had, saving says why.
  const names = door ? [] : (await galleries().catch(() => [])).map(({ name }) => [name, name]);

  async function save({ name, gallery, ...values }) {
    const edited = {
      ...values,
      groups: list(values.groups),
      holidays: list(values.holidays),
      everyone: "everyone" in values,
      windows: [...windows.children].map(windowOf),
    };
    await (door
      ? call("Door/UpdateDoor", {
          door: door.name,
          rules: edited,
          updateMask: Object.keys(edited).join(","),
        })
      : call("Door/CreateDoor", { door: name, gallery, rules: edited }));
    changed();
  }

  ask(door ? `Rules of ${door.name}` : "New door", door ? "Save" : "Create", save, [
    h(
      ".columns.fields",
      {},
      !door && [field("Name", "name", { required: true }), choice("Gallery", "gallery", names)],
      choice("Asks for", "mode", MODES, rules.mode),
      choice("Checks that a face is live", "liveness", LIVENESS, rules.liveness),
      field("Groups, with commas", "groups", { value: rules.groups.join(", ") }),
      field("Time zone", "timeZone", {
        value: rules.timeZone || Intl.DateTimeFormat().resolvedOptions().timeZone,
      }),
      field("Holidays, with commas", "holidays", {
        value: rules.holidays.join(", "),
        placeholder: "YYYY-MM-DD",
      }),
      Object.entries(LIMITS).map(([name, label]) =>
        field(label, name, { type: "number", min: 1, required: true, value: rules[name] }),
      ),
    ),
    check("Admit everyone in the gallery, instead of groups", "everyone", rules.everyone),
    windows,
    h(
      ".row",
      {},
      button("Add hours", () => windows.append(windowRow(workdays))),
      soft("With no hours, the door admits at all times."),
    ),
  ]);
}

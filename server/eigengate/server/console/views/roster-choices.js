// The controls that say how HR's file is to be read.

import { choice, h } from "../ui.js";
import { LABELS } from "./person-form.js";

const ENCODINGS = [
  ["", "Unicode (UTF-8)"],
  ["utf-16", "Unicode (UTF-16)"],
  ["cp1252", "Windows, Western"],
  ["cp1250", "Windows, Central European"],
  ["cp1251", "Windows, Cyrillic"],
];
const ORDERS = [
  ["", "(automatic)"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
];
const snake = (name) => name.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`);

/** The label of each field, by its name in a roster. */
export const FIELDS = Object.fromEntries(
  Object.entries({ personId: "Id", ...LABELS, status: "Status" }).map(([name, x]) => [
    snake(name),
    x.split(",")[0],
  ]),
);

/** Shows how `roster` was read. Each control changes `request`, and then calls `reread`. */
export function choices(roster, request, sheets, reread) {
  const guessed = roster.rows.length ? "(none)" : "(automatic)";
  const options = [["", guessed], ...roster.headings.map((heading) => [heading, heading])];

  function column(field, label, place = 0) {
    const columns = [...request.columns, ...roster.columns];
    const headings = columns.find((each) => each.field === field)?.headings ?? [];
    return choice(label, field, options, headings[place] ?? "", ({ target }) => {
      const picked = Object.assign([...headings], { [place]: target.value }).filter(Boolean);
      request.columns = request.columns.filter((each) => each.field !== field);
      if (picked.length || field !== "person_id") request.columns.push({ field, headings: picked });
      reread();
    });
  }

  const setting = (label, name, values) =>
    choice(label, name, values, request[name] ?? "", ({ target }) => {
      request[name] = target.value;
      reread();
    });

  return h(
    ".columns.headings",
    { "data-key": "choices" },
    roster.headings.length > 0 &&
      Object.entries(FIELDS).map(([field, label]) => [
        column(field, label),
        field === "display_name" && column(field, "Rest of the name", 1),
      ]),
    sheets.length > 0 &&
      setting("Sheet", "sheet", [["", "(choose)"], ...sheets.map((x) => [x, x])]),
    setting("Order of dates", "dateOrder", ORDERS),
    setting("Text encoding", "encoding", ENCODINGS),
  );
}

// What an import would do, line by line.

import { button } from "../actions.js";
import { explain } from "../messages.js";
import { badge, h, put, soft, table } from "../ui.js";
import { spoken } from "./date-field.js";
import { meant } from "./groups.js";
import { TIMES } from "./person-form.js";
import { FIELDS } from "./roster-choices.js";

const PAGE = 100;
const ADVICE = {
  column: "Choose the columns above.",
  sheet: "Choose the sheet above.",
  encoding: "Or choose its text encoding above.",
  date_order: "Or choose above how dates are written.",
};

export const named = (id, name) => (name ? `${name} (${id})` : id);

function worded({ message, setting }) {
  if (message.includes("has no header")) return "Choose above which column holds the id.";
  const text = message.replace(/'[^']*'|\b\w+_\w+\b/g, (x) => (FIELDS[x] ? `“${FIELDS[x]}”` : x));
  return `${explain({ message: text })} ${ADVICE[setting] ?? ""}`;
}

function described(field, { before, after }) {
  const name = field.replace(/_(.)/g, (_, next) => next.toUpperCase());
  const shown = ({ [name]: value }) =>
    (value && TIMES.includes(name) ? spoken(name, value) : [value].flat().join(", ")) || "(none)";
  const label = FIELDS[field] ?? field.replaceAll("_", " ");
  return ` · ${label}: ${[before, after].filter(Boolean).map(shown).join(" → ")}`;
}

/** A table that grows on request, since a file may have 10,000 rows. */
export function growing(headers, entries, cells = (entry) => [entry]) {
  const element = h(".stack.preview", { "data-key": `preview ${headers}` });
  const show = (many) =>
    put(
      element,
      table(headers, entries.slice(0, many).map(cells)),
      entries.length > many && button("Show more", () => show(many + 5 * PAGE)),
    );
  return entries.length > 0 && show(PAGE);
}

export const problemsOf = (roster, plan) =>
  [
    ...roster.problems,
    ...plan.problems.map(({ index, message }) => ({ line: roster.lines[index], message })),
  ].sort((one, other) => one.line - other.line);

/** A warning for each new group that differs from another only in its capitals. */
function lookalikes(changes, known) {
  const seen = [...known];
  const warn = (group) => {
    const other = meant(group, seen);
    seen.push(group);
    const text = `“${group}” is not the group “${other}”. Doors tell them apart, so check the file.`;
    return other !== group && h("p.notice.warn", {}, text);
  };
  return [...new Set(changes.flatMap(({ after }) => after.groups))].map(warn);
}

/** `groups` are those that the gallery knows. */
export function report(roster, plan, problems, groups) {
  if (!roster.rows.length && !problems[0].line)
    return h("p.notice.warn", { role: "alert" }, worded(problems[0]));
  const wrong = new Set(problems.map(({ line }) => line));
  const changes = plan.changes
    .map((change) => ({ ...change, line: roster.lines[change.index] }))
    .filter(({ line }) => !wrong.has(line))
    .sort((one, other) => one.created - other.created);
  const created = changes.filter((change) => change.created).length;
  const right = roster.lines.filter((line) => !wrong.has(line)).length;
  const same = right - changes.length - plan.leftOut.length;
  const notes = plan.notes.map(({ index, message }) => `Line ${roster.lines[index]}: ${message}.`);

  function cells(entry) {
    const { line, message, personId, created, fields, after } = entry;
    const where = h("span.soft.line", {}, `Line ${line}`);
    if (message) return [where, badge("wrong", "bad"), worded(entry)];
    const listed = fields.filter((field) => !(created && field === "display_name"));
    return [
      where,
      created ? badge("new", "good") : badge("changed", "warn"),
      [h("strong", {}, named(personId, after.displayName)), listed.map((x) => described(x, entry))],
    ];
  }

  return [
    h(
      ".row",
      {},
      badge(`${created.toLocaleString()} new`, "good"),
      badge(`${(changes.length - created).toLocaleString()} changed`, "warn"),
      badge(`${same.toLocaleString()} unchanged`, "soft"),
      wrong.size > 0 && badge(`${wrong.size.toLocaleString()} wrong`, "bad"),
    ),
    wrong.size > 0 && soft("Nothing is imported until every line is right."),
    lookalikes(changes, groups),
    growing(["Not imported"], notes),
    growing(["Where", "What", "Details"], [...problems, ...changes], cells),
  ];
}

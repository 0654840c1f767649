// Importing HR's file: see what it would do, then do it. The server reads the file.

import { button, dialog } from "../actions.js";
import { base64, call } from "../api.js";
import { explain } from "../messages.js";
import { region } from "../regions.js";
import { badge, count, h, put, soft, table } from "../ui.js";
import { spoken } from "./date-field.js";
import { TIMES } from "./person-form.js";
import { choices, FIELDS } from "./roster-choices.js";

const PAGE = 100;
const ADVICE = {
  column: "Choose the columns above.",
  sheet: "Choose the sheet above.",
  encoding: "Or choose its text encoding above.",
  date_order: "Or choose above how dates are written.",
};

function worded({ message, setting }) {
  if (message.includes("has no header")) return "Choose above which column holds the id.";
  const text = message.replace(/'[^']*'|\b\w+_\w+\b/g, (x) => (FIELDS[x] ? `“${FIELDS[x]}”` : x));
  return `${explain({ message: text })} ${ADVICE[setting] ?? ""}`;
}

function described(field, details) {
  const name = field.replace(/_(.)/g, (_, next) => next.toUpperCase());
  const value = details[name] && TIMES.includes(name) ? spoken(name, details[name]) : details[name];
  return `${FIELDS[field]}: ${[value].flat().join(", ") || "(removed)"}`;
}

/** A table that grows on request, since a file may have 10,000 rows. */
function growing(headers, entries, cells) {
  const element = h(".stack.preview", { "data-key": "preview" });
  const show = (many) =>
    put(
      element,
      table(headers, entries.slice(0, many).map(cells)),
      entries.length > many && button("Show more", () => show(many + 5 * PAGE)),
    );
  return entries.length > 0 && show(PAGE);
}

const problemsOf = (roster, plan) =>
  [
    ...roster.problems,
    ...plan.problems.map(({ index, message }) => ({ line: roster.lines[index], message })),
  ].sort((one, other) => one.line - other.line);

function report(roster, plan, problems) {
  if (!roster.rows.length && !problems[0].line)
    return h("p.notice.warn", { role: "alert" }, worded(problems[0]));
  const wrong = new Set(problems.map(({ line }) => line));
  const changes = plan.changes
    .map((change) => ({
      ...change,
      ...roster.rows[change.index],
      line: roster.lines[change.index],
    }))
    .filter(({ line }) => !wrong.has(line))
    .sort((one, other) => one.created - other.created);
  const created = changes.filter((change) => change.created).length;
  const right = roster.lines.filter((line) => !wrong.has(line)).length;
  const same = right - changes.length - plan.leftOut.length;
  const notes = plan.notes.map(({ index, message }) => `Line ${roster.lines[index]}: ${message}.`);
  const cells = ({ line, message, setting, personId, created, fields, after }) => [
    h("span.soft.line", {}, `Line ${line}`),
    message ? badge("wrong", "bad") : created ? badge("new", "good") : badge("changed", "warn"),
    message
      ? worded({ message, setting })
      : [h("strong", {}, personId), fields.map((field) => ` · ${described(field, after)}`)],
  ];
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
    growing(["Not imported"], notes, (note) => [note]),
    growing(["Where", "What", "Details"], [...problems, ...changes], cells),
  ];
}

export default function importRoster(gallery, changed) {
  dialog("Import people", (close, signal) => {
    const shown = region(signal);
    const { timeZone } = Intl.DateTimeFormat().resolvedOptions();
    let [file, request, sheets, isOpen] = [null, null, [], false];
    const reread = () => shown.load(read);

    async function apply(rows) {
      if (shown.classList.contains("stale")) return;
      const done = await call("Gallery/ImportPeople", { gallery, rows });
      // Someone has changed the gallery since the preview.
      if (done.problems.length) return reread();
      changed();
      const text = `Added ${count(done.created, "person", "people")} and changed ${done.updated.toLocaleString()}.`;
      await shown.load(async () => h("p.notice.good", {}, text));
    }

    async function read(signal) {
      // The browser will not read a file again once it has been saved anew.
      const asked = request;
      asked.file ??= await base64(file);
      const roster = await call("Gallery/ReadRoster", asked, { signal });
      const { rows } = roster;
      const plan = await call("Gallery/ImportPeople", { gallery, rows, dryRun: true }, { signal });
      const problems = problemsOf(roster, plan);
      if (roster.sheets.length) sheets = roster.sheets;
      isOpen ||= problems.some(({ setting }) => setting);
      const used = roster.columns.flatMap(({ headings }) => headings);
      const unused = roster.headings.filter((x) => !used.includes(x) && !x.startsWith("#"));
      function ontoggle({ target }) {
        isOpen = target.open;
      }
      const label = `Import ${count(plan.changes.length, "person", "people")}`;
      return [
        h(
          "details.choices",
          { open: isOpen, ontoggle },
          h("summary", {}, `Columns and format of ${file.name}`),
          choices(roster, request, sheets, reread),
        ),
        rows.length > 0 && unused.length > 0 && soft(`Not imported: ${unused.join(", ")}.`),
        report(roster, plan, problems),
        !problems.length &&
          plan.changes.length > 0 &&
          h(
            ".row",
            {},
            button(label, () => apply(rows), "primary"),
          ),
      ];
    }

    function onchange() {
      if (!input.files.length) return;
      // A corrected copy of the same file keeps the choices that were made for it.
      if (input.files[0].name !== file?.name)
        [request, sheets] = [{ gallery, timeZone, columns: [] }, []];
      [file] = input.files;
      request = { ...request, file: null };
      input.value = "";
      reread();
    }
    const input = h("input", { type: "file", hidden: true, onchange });
    return [
      soft(
        `Choose a CSV file or an Excel workbook with a row for each person. An empty cell clears that detail, and people who are not in the file stay as they are. Dates are read in ${timeZone}.`,
      ),
      h(
        ".row",
        {},
        button("Choose a file", () => input.click()),
        button("Close", close),
        input,
      ),
      shown,
    ];
  });
}

// Importing HR's file: see what it would do, then do it. The server reads the file.

import { button, confirmed, dialog } from "../actions.js";
import { base64, call } from "../api.js";
import { region } from "../regions.js";
import { check, count, h, soft, timeZone } from "../ui.js";
import { groupsOf } from "./groups.js";
import { choices } from "./roster-choices.js";
import { enrolPhotos, matchPhotos, photoButtons } from "./roster-photos.js";
import { growing, named, problemsOf, report } from "./roster-report.js";

const people = (n) => count(n, "person", "people");

/** Those whom an earlier file listed and this one does not. `isTicked()` says to end their access. */
function leavers({ expired, expiredNames }, changed) {
  const box = check("End their access", "expireMissing");
  const element = h(
    "fieldset",
    { onchange: changed },
    h("legend", {}, "Leavers"),
    soft(`${people(expired.length)} from earlier files, whom this one does not list.`),
    growing(
      ["Person"],
      expired.map((id, index) => named(id, expiredNames[index])),
    ),
    box,
  );
  return { element: expired.length > 0 && element, isTicked: () => box.firstChild.checked };
}

/** What the user must agree to once more. */
function warnings({ changes, expired }, rows, ends) {
  const doomed = changes.filter((x) => x.fields.includes("consent_until") && x.after.consentUntil);
  return [
    doomed.length > 0 &&
      `${people(doomed.length)} will be erased for good when their consent ends.`,
    ends &&
      expired.length > rows.length &&
      `This ends the access of ${people(expired.length)}, which is more than the file lists. Check that it is the whole file.`,
  ];
}

export default function importRoster(gallery, changed) {
  dialog("Import people", (close, signal) => {
    const shown = region(signal);
    let [file, files, request, sheets, isOpen] = [null, [], null, [], false];
    const reread = () => shown.load(read);

    async function apply(rows, plan, photos, expireMissing) {
      const confirmLeavers = plan.expired.length;
      const wanted = { gallery, rows, expireMissing, confirmLeavers };
      const done = await call("Gallery/ImportPeople", wanted);
      // Someone has changed the gallery since the preview.
      if (done.problems.length) return reread();
      changed();
      const names = new Map(rows.map((row) => [row.personId, row.details.displayName]));
      const progress = photos.size > 0 && enrolPhotos(gallery, photos, names, signal);
      const text = [
        `Added ${people(done.created)} and changed ${done.updated.toLocaleString()}.`,
        done.expired.length > 0 && ` Ended the access of ${people(done.expired.length)}.`,
      ];
      [file, files] = [null, []];
      await shown.load(async () => [h("p.notice.good", {}, text), progress]);
    }

    async function offer(rows, plan, signal) {
      const ids = rows.map((row) => row.personId).filter((id) => !plan.leftOut.includes(id));
      const { photos, report } = await matchPhotos(gallery, ids, files, signal);
      const gone = leavers(plan, update);
      const { length } = plan.changes;
      const go = button(length ? `Import ${people(length)}` : "Import", submit, "primary");

      function update() {
        go.hidden = !(length || photos.size || gone.isTicked());
      }
      function submit() {
        if (shown.classList.contains("stale")) return;
        const ends = gone.isTicked();
        const run = () => apply(rows, plan, photos, ends);
        return confirmed("Import anyway?", warnings(plan, rows, ends), run, "Import anyway");
      }

      update();
      return [report, gone.element, h(".row", {}, go)];
    }

    async function read(signal) {
      if (!file) return soft(`${count(files.length, "photo")} chosen. Now choose the file.`);
      // The browser will not read a file again once it has been saved anew.
      const asked = request;
      asked.file ??= await base64(file);
      const roster = await call("Gallery/ReadRoster", asked, { signal });
      const { rows } = roster;
      const trial = { gallery, rows, dryRun: true, expireMissing: true };
      const [plan, { known }] = await Promise.all([
        call("Gallery/ImportPeople", trial, { signal }),
        groupsOf(gallery, signal),
      ]);
      const problems = problemsOf(roster, plan);
      if (roster.sheets.length) sheets = roster.sheets;
      isOpen ||= problems.some(({ setting }) => setting);
      const used = roster.columns.flatMap(({ headings }) => headings);
      const unused = roster.headings.filter((x) => !used.includes(x) && !x.startsWith("#"));
      function ontoggle({ target }) {
        isOpen = target.open;
      }
      return [
        h(
          "details.choices",
          { open: isOpen, ontoggle },
          h("summary", {}, `Columns and format of ${file.name}`),
          choices(roster, request, sheets, reread),
        ),
        rows.length > 0 && unused.length > 0 && soft(`Not imported: ${unused.join(", ")}.`),
        report(roster, plan, problems, known),
        !problems.length && (await offer(rows, plan, signal)),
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
    function receive(chosen) {
      files = chosen;
      reread();
    }
    const input = h("input", { type: "file", hidden: true, onchange });
    return [
      soft(
        `Choose a CSV file or an Excel workbook with a row for each person, and any photos that have a person's id as their name or folder. An empty cell clears that detail. Dates are read in ${timeZone}.`,
      ),
      h(
        ".row",
        {},
        button("Choose a file", () => input.click()),
        input,
        photoButtons(receive),
        button("Close", close),
      ),
      shown,
    ];
  });
}

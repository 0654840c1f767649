// The dialog for one person: their details, their pictures, and what can be done with them.

import { acting, ask, button, confirm, dialog } from "../actions.js";
import { blob, call } from "../api.js";
import { picker } from "../pictures.js";
import { link } from "../place.js";
import { paged } from "../regions.js";
import { can } from "../session.js";
import { badge, download, empty, field, h, put, soft } from "../ui.js";
import { afterSending, enrol, redirect } from "./batches.js";
import { faceImage, nameOf } from "./faces.js";
import { invitation } from "./invitations.js";
import { access } from "./person-access.js";
import { personForm } from "./person-form.js";
import { outcomes } from "./refusals.js";

const PAGE = 24;

function pictures(gallery, person, changed, signal) {
  const { personId } = person;
  const images = new Map();

  async function tile({ faceId, adopted, quality }) {
    if (!images.has(faceId)) images.set(faceId, await faceImage(gallery, faceId));
    const remove = () =>
      confirm("Delete this picture?", "It is erased for good.", async () => {
        const { revision } = await call("Gallery/DeleteFace", { gallery, faceId });
        await Promise.all([faces.refresh(), changed(revision)]);
      });
    return h(
      ".face",
      { "data-key": faceId },
      h("img", { src: images.get(faceId), alt: `A picture of ${nameOf(person)}` }),
      h(
        "span.soft",
        {},
        quality == null ? "Not measured" : `Quality ${Math.round(100 * quality)}%`,
      ),
      adopted && badge("adopted", "soft"),
      button("Remove", remove),
    );
  }

  const faces = paged(
    (pageToken, signal) =>
      call("Gallery/ListFaces", { gallery, personId, pageSize: PAGE, pageToken }, { signal }),
    "faces",
    async (page) =>
      page.length
        ? h(".tiles.small", {}, await Promise.all(page.map(tile)))
        : empty("No pictures yet, so no door can recognize this person."),
    signal,
  );
  afterSending(faces.refresh, signal);
  const add = (files) => enrol(gallery, person, files);
  return [
    h("h2", {}, "Pictures"),
    faces,
    picker("Drop pictures here to add them.", add, signal, { multiple: true }),
    outcomes(gallery, signal, personId),
  ];
}

/** Calls `changed` after each change, with the gallery's revision if something was erased. */
export default async function showPerson(gallery, personId, changed, visit) {
  const close = () => opened.close();
  const saved = () => changed().then(close);
  const [top, details] = [h(".stack"), h(".stack")];
  let [person, settle] = [];

  async function draw() {
    const form = await personForm(gallery, personId, saved, button("Cancel", close));
    ({ person, settle } = form);
    put(top, access(gallery, person, act));
    put(details, form.element);
  }

  /** Whatever redraws or leaves this page must not drop what was typed into it. */
  async function act(change) {
    if (!(await settle())) return;
    try {
      await change();
    } finally {
      await Promise.all([opened.open && draw(), changed()]);
    }
  }

  await draw();
  visit.throwIfAborted();
  const name = nameOf(person);

  const rename = () =>
    ask(
      `Change the id of ${name}`,
      "Change id",
      async ({ newId }) => {
        const reply = await call("Gallery/RenamePerson", { gallery, personId, newId });
        redirect(gallery, personId, reply.person);
        await saved();
      },
      [
        field("New id", "newId", { value: personId, required: true }),
        soft("Their history follows. Other systems that know them by the old id must be told."),
      ],
    );

  async function exportData() {
    const { archive } = await call("Gallery/ExportPerson", { gallery, personId });
    download(`${personId}.zip`, blob(archive, "application/zip"));
  }

  const remove = () =>
    confirm(`Delete ${name}?`, "They and their pictures are erased for good.", async () => {
      const { revision } = await call("Gallery/DeletePerson", { gallery, personId });
      redirect(gallery, personId, null);
      await changed(revision);
      close();
    });

  const href = link("events", "person", gallery, personId);
  const history = h("a", { href, onclick: (event) => event.preventDefault() }, "History");
  acting(history, async () => (await settle()) && location.assign(href));

  const opened = dialog(name, (_, signal) => [
    h(
      ".row",
      {},
      h("span.soft.grow", {}, `Id ${personId}`),
      can("Audit/ListEvents") && history,
      button("Change id", () => act(rename)),
      can("Gallery/ExportPerson") && button("Export", exportData),
      button("Delete person", remove, "danger"),
    ),
    top,
    invitation(gallery, person, act, signal),
    details,
    pictures(gallery, person, changed, signal),
  ]);
  return opened;
}

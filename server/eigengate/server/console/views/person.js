// The dialog for one person: their details and their faces.

import { button, confirm, dialog, form } from "../actions.js";
import { call, png } from "../api.js";
import { region } from "../regions.js";
import { empty, field, h, list } from "../ui.js";

const TIMES = {
  validFrom: "Valid from",
  validUntil: "Valid until",
  consentUntil: "Consent until, then erased",
};
const TEXTS = {
  displayName: "Display name",
  card: "Card number",
  groups: "Groups, with commas",
  consentReference: "Consent reference",
};
const SHOWN_FACES = 24;

function localTime(time) {
  const date = new Date(time);
  return time ? new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16) : "";
}

export default function editPerson(gallery, { personId, details }, changed) {
  const shown = { ...details, groups: details.groups.join(", ") };
  for (const name of Object.keys(TIMES)) shown[name] = localTime(details[name]);
  const faces = region();

  async function tile({ faceId, adopted }) {
    const { image } = await call("Gallery/GetFace", { gallery, faceId });
    const remove = () =>
      confirm("Delete this face?", "It is erased for good.", async () => {
        await call("Gallery/DeleteFace", { gallery, faceId });
        loadFaces();
        changed();
      });
    return h(
      ".stack",
      {},
      h("img", { src: png(image), alt: `Face ${faceId}` }),
      adopted && "adopted",
      button("Remove", remove),
    );
  }

  const loadFaces = () =>
    faces.load(async () => {
      const page = await call("Gallery/ListFaces", { gallery, personId, pageSize: SHOWN_FACES });
      if (!page.faces.length) return empty("No faces. Enrol some under this id.");
      return [
        h(".tiles.small", {}, await Promise.all(page.faces.map(tile))),
        page.nextPageToken && `The oldest ${SHOWN_FACES} are shown.`,
      ];
    });

  // Only what was edited is sent, so that nothing else is rounded or overwritten.
  async function save(values) {
    const edited = Object.keys(values).filter((name) => values[name] !== shown[name]);
    const value = (name) =>
      name === "groups"
        ? list(values.groups)
        : name in TIMES
          ? values[name]
            ? new Date(values[name])
            : null
          : values[name];
    const update = Object.fromEntries(edited.map((name) => [name, value(name)]));
    await call("Gallery/UpdatePerson", {
      gallery,
      personId,
      details: update,
      updateMask: edited.join(","),
    });
    changed();
  }

  loadFaces();
  dialog(personId, (close) => {
    const remove = () =>
      confirm(
        `Delete ${personId}?`,
        "They and their faces are erased. This cannot be undone.",
        async () => {
          await call("Gallery/DeletePerson", { gallery, personId });
          close();
          changed();
        },
      );
    const fields = [
      ...Object.entries(TEXTS).map(([name, label]) => field(label, name, { value: shown[name] })),
      ...Object.entries(TIMES).map(([name, label]) =>
        field(label, name, { value: shown[name], type: "datetime-local" }),
      ),
    ];
    const beside = [button("Delete person", remove, "danger"), button("Cancel", close)];
    return form(
      "Save",
      (values) => save(values).then(close),
      [h(".columns.fields", {}, fields), faces],
      { beside },
    );
  });
}

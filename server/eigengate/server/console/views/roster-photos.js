// The photos that come with HR's file. The server says whose each is, by the ids in its path.

import { button } from "../actions.js";
import { call } from "../api.js";
import { badge, count, h, put, soft } from "../ui.js";
import { enrolInTurn, follow, tally } from "./batches.js";
import { growing } from "./roster-report.js";

// A chosen folder's own name is no part of what names a person.
const pathOf = (file) => file.webkitRelativePath.split("/").slice(1).join("/") || file.name;
const isHidden = (file) => /(^|\/)(\.|Thumbs\.db$|desktop\.ini$)/i.test(pathOf(file));

/** Buttons that hand `receive` some files, or those of a folder. */
export function photoButtons(receive) {
  function chooser(text, attributes) {
    function onchange() {
      if (input.files.length) receive([...input.files].filter((file) => !isHidden(file)));
      input.value = "";
    }
    const input = h("input", { type: "file", hidden: true, onchange, ...attributes });
    return [button(text, () => input.click()), input];
  }
  return [
    chooser("Choose photos", { multiple: true, "aria-label": "Photos" }),
    chooser("Choose a folder of photos", { webkitdirectory: true }),
  ];
}

/** Each listed person's `photos` by their id, and a `report` of them and of the other files. */
export async function matchPhotos(gallery, personIds, files, signal) {
  const [photos, unused, listed] = [new Map(), [], new Set(personIds)];
  if (!files.length) return { photos };
  const request = { gallery, personIds, paths: files.map(pathOf) };
  const { owners } = await call("Gallery/MatchPhotos", request, { signal });
  for (const [index, file] of files.entries()) {
    const ids = owners[index].personIds;
    const why = ids.length > 1 ? `names ${ids.join(" and ")}` : "names nobody in the file";
    if (ids.length === 1 && listed.has(ids[0]))
      photos.set(ids[0], [...(photos.get(ids[0]) ?? []), file]);
    else unused.push(`${pathOf(file)} ${why}, and is left out.`);
  }
  const whose = count(photos.size, "person", "people");
  const found = h("p", {}, `${count(files.length - unused.length, "photo")} of ${whose}.`);
  return { photos, report: [found, growing(["Other files"], unused)] };
}

/** Enrols them, and shows how far that is. `names` has the display names, by id. */
export function enrolPhotos(gallery, photos, names, signal) {
  const personOf = (personId) => ({ personId, details: { displayName: names.get(personId) } });
  const entries = [...photos].map(([personId, files]) => [personOf(personId), files]);
  const [pictures, element] = [enrolInTurn(gallery, entries), h(".stack")];

  function draw() {
    const { enrolled = 0, known = 0, refused = 0, sending = 0 } = tally(pictures);
    return put(
      element,
      h(
        ".row",
        {},
        badge(`${count(enrolled, "photo")} enrolled`, "good"),
        known > 0 && badge(`${known.toLocaleString()} already there`, "soft"),
        refused > 0 && badge(`${refused.toLocaleString()} not enrolled`, "bad"),
      ),
      sending > 0 && h("progress", { value: 1 - sending / pictures.length }),
      refused > 0 && soft("Close this to see why, and what can be done, under Enrol."),
    );
  }

  follow(draw, signal);
  return draw();
}

// The dialog that lists who may open a door.

import { button, dialog } from "../actions.js";
import { call } from "../api.js";
import { link } from "../place.js";
import { paged } from "../regions.js";
import { empty, h, soft, table } from "../ui.js";
import { marks, nameOf } from "./faces.js";

export function showAdmitted({ name, gallery }) {
  /** The server checks a page of the gallery at a time, which may have nobody who is admitted. */
  async function read(pageToken, signal) {
    const request = { door: name, pageSize: 1000, pageToken };
    const page = await call("Door/ListAdmitted", request, { signal });
    return page.people.length || !page.nextPageToken ? page : read(page.nextPageToken, signal);
  }

  const cells = (person) => [
    h("a", { href: link("people", gallery, person.personId) }, nameOf(person)),
    h("span.soft", {}, [person.personId, ...person.details.groups].join(" · ")),
    marks(person),
  ];
  const draw = (people) =>
    people.length
      ? h(".preview", {}, table(["Person", "Id and groups", "Notes"], people.map(cells)))
      : empty("Nobody may open this door.");

  dialog(`Who may open ${name}`, (close, signal) => [
    soft("In its hours, and outside a lockdown."),
    paged(read, "people", draw, signal, { every: 10_000 }),
    h(".row", {}, button("Close", close)),
  ]);
}

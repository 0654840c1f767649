// A gallery's people. `#/people/GALLERY/ID` opens one of them.

import { acting, button, confirm, problem } from "../actions.js";
import { call } from "../api.js";
import { chosenGallery, link } from "../place.js";
import { live, paged } from "../regions.js";
import { can } from "../session.js";
import { badge, card, count, empty, field, h, heading } from "../ui.js";
import { afterSending } from "./batches.js";
import reviewDuplicates from "./duplicates.js";
import enrolment from "./enrolment.js";
import { portrait, standing, summary } from "./faces.js";
import { awaitingApproval } from "./invitations.js";
import { needs } from "./needs.js";
import showPerson from "./person.js";
import importRoster from "./roster.js";

const PAGE = 24;

/** The gallery's size, and how far erasure is. `awaitErasure` takes a deletion's revision. */
function status(gallery, signal) {
  let awaited = null;
  async function read(signal) {
    const reply = await call("Gallery/GetGallery", { gallery }, { signal });
    const { people, faces, erasurePending, erasedRevision } = reply.gallery;
    if (erasurePending) awaited ??= 0;
    const isErasing = erasurePending || Number(erasedRevision) < awaited;
    return { people, faces, isErasing, isErased: !isErasing && awaited !== null };
  }
  const draw = ({ people, faces, isErasing, isErased }) =>
    h(
      ".row",
      { role: "status" },
      h("span.soft", {}, `${count(people, "person", "people")} · ${count(faces, "picture")}`),
      isErasing && badge("Erasing what was deleted…", "warn"),
      isErased && badge("Erasure finished", "good"),
    );
  const element = live(read, draw, signal);
  element.awaitErasure = (revision) => {
    awaited = Number(revision);
  };
  return element;
}

/** As ListPeople does, among some people. */
function pageOf(people, { search, pageToken }) {
  const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const matches = ({ personId, details: { displayName, cards, groups } }) => {
    const text = plain([personId, displayName, ...cards, ...groups].join(" "));
    return plain(search)
      .split(" ")
      .every((word) => text.includes(word));
  };
  const [found, end] = [people.filter(matches), Number(pageToken) + PAGE];
  const nextPageToken = end < found.length ? String(end) : "";
  return { people: found.slice(end - PAGE, end), nextPageToken };
}

const deleteGallery = (gallery) =>
  confirm(
    `Delete ${gallery}?`,
    "Everyone in it and all their pictures are erased. This cannot be undone.",
    async () => {
      await call("Gallery/DeleteGallery", { gallery });
      location.hash = link("galleries");
    },
  );

export default async function view({ name, more: [linked], signal }) {
  const { gallery: chosen, menu, missing } = await chosenGallery("people", name);
  if (missing) return [heading("People"), card("", missing)];
  const gallery = chosen.name;
  const state = status(gallery, signal);
  let [search, portraits] = ["", new Map()];

  async function changed(erasure) {
    if (erasure) {
      state.awaitErasure(erasure);
      portraits.clear();
    }
    attention.refresh();
    await Promise.all([listing.refresh(), state.refresh()]);
  }

  const open = (personId) => showPerson(gallery, personId, changed, signal);

  function tiles(people) {
    if (!people.length)
      return empty(
        search || attention.people()
          ? "Nobody matches."
          : "Nobody is here. Enrol someone above, or import a file.",
      );
    const before = portraits;
    portraits = new Map();
    function tile(person) {
      const { personId, faces, createTime } = person;
      const key = JSON.stringify([personId, faces, createTime]);
      const image = before.get(key) ?? (faces ? portrait(gallery, personId) : h(".portrait"));
      portraits.set(key, image);
      const control = h(
        "button.tile",
        { type: "button", "data-key": personId },
        image,
        summary(person),
      );
      return acting(control, () => open(personId));
    }
    return h(".tiles.people", {}, people.map(tile));
  }

  async function read(pageToken, signal) {
    const request = { gallery, search, pageSize: PAGE, pageToken, byName: true };
    const page = attention.people()
      ? pageOf(attention.people(), request)
      : await call("Gallery/ListPeople", request, { signal });
    // With its standing in the data, a tile is drawn anew when someone's time runs out.
    for (const person of page.people) person.standing = standing(person.details);
    return page;
  }

  function oninput(event) {
    search = event.target.value;
    listing.restart();
  }

  const attention = needs(
    gallery,
    ({ restart }) => (restart ? listing.restart() : listing.refresh()),
    signal,
  );
  const listing = paged(read, "people", tiles, signal);
  afterSending(changed, signal);
  const trouble = h(".stack");
  if (linked) {
    history.replaceState(null, "", link("people", gallery));
    open(linked).catch((error) => trouble.append(problem(error)));
  }
  return [
    heading("People", menu),
    trouble,
    awaitingApproval(gallery, open, signal),
    enrolment(gallery, signal),
    card(
      "",
      h(
        ".row.heading",
        {},
        field("Search", "search", { type: "search", oninput }),
        h(
          ".row",
          {},
          button("Import a file", () => importRoster(gallery, changed)),
          button("Find duplicates", () => reviewDuplicates(gallery, changed)),
          can("Gallery/DeleteGallery") &&
            button("Delete gallery", () => deleteGallery(gallery), "danger"),
        ),
      ),
      state,
      attention,
      listing,
    ),
  ];
}

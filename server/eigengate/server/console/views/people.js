import { button, confirm } from "../actions.js";
import { base64, call, png, words } from "../api.js";
import { picker } from "../pictures.js";
import { chosenGallery, link } from "../place.js";
import { region } from "../regions.js";
import { badge, card, check, count, empty, field, h, heading, put, soft } from "../ui.js";
import editPerson from "./person.js";

const PAGE = 24;

function enrolment(gallery, signal, done) {
  const who = field("Person's id", "person", { required: true });
  const largest = check("Take the largest of several faces", "largest");
  const force = check("Enrol even if it seems to be someone else", "force");
  const results = h(".stack", { "aria-live": "polite" });
  const input = (label) => label.querySelector("input");

  async function outcome(personId, file) {
    const request = {
      gallery,
      personId,
      force: input(force).checked,
      pick: input(largest).checked ? "PICK_LARGEST" : null,
    };
    try {
      const { accepted, rejected } = await call("Recognition/Enroll", {
        ...request,
        images: [await base64(file)],
      });
      if (accepted.length)
        return badge(accepted[0].duplicate ? "already there" : "enrolled", "good");
      return [
        badge(words(rejected[0].reason, "REJECTION_REASON"), "bad"),
        soft(rejected[0].message),
      ];
    } catch (error) {
      return [badge("failed", "bad"), soft(error.message)];
    }
  }

  async function enrol(files) {
    if (!input(who).reportValidity()) return;
    const personId = input(who).value;
    const lines = files.map((file) => h(".row", {}, file.name, badge("waiting", "soft")));
    put(results, lines);
    for (const [index, file] of files.entries())
      put(lines[index], file.name, await outcome(personId, file));
    done();
  }

  return card(
    "Enrol",
    h(
      ".columns",
      {},
      h(".stack", {}, who, largest, force),
      picker("Give an id, then drop three to five pictures of that person here.", enrol, signal, {
        multiple: true,
      }),
    ),
    results,
  );
}

async function thumbnail(gallery, personId, image) {
  const { faces } = await call("Gallery/ListFaces", { gallery, personId, pageSize: 1 });
  image.src = png((await call("Gallery/GetFace", { gallery, faceId: faces[0].faceId })).image);
}

export default async function view({ name, signal }) {
  const { gallery: chosen, menu, missing } = await chosenGallery("people", name);
  if (missing) return [heading("People"), card("", missing)];
  const gallery = chosen.name;
  const listing = region();
  let search = "";
  let tokens = [""];

  function tile(person) {
    const image = h("img", { alt: "" });
    // A face deleted meanwhile leaves the placeholder.
    if (person.faces) thumbnail(gallery, person.personId, image).catch(() => {});
    const { displayName, groups } = person.details;
    return h(
      "button.tile",
      { type: "button", onclick: () => editPerson(gallery, person, load) },
      image,
      h("strong", {}, displayName || person.personId),
      h(
        "span.soft",
        {},
        [displayName && person.personId, count(person.faces, "face"), ...groups]
          .filter(Boolean)
          .join(" · "),
      ),
    );
  }

  function turn(pages) {
    tokens = pages;
    load().then(() => listing.querySelector("button")?.focus());
  }

  const load = () =>
    listing.load(async () => {
      const page = await call("Gallery/ListPeople", {
        gallery,
        search,
        pageSize: PAGE,
        pageToken: tokens.at(-1),
      });
      const nobody = search
        ? "Nobody matches. Try fewer letters."
        : "Nobody is here. Enrol someone above.";
      return [
        page.people.length ? h(".tiles", {}, page.people.map(tile)) : empty(nobody),
        h(
          ".row",
          {},
          tokens.length > 1 && button("Previous", () => turn(tokens.slice(0, -1))),
          page.nextPageToken && button("Next", () => turn([...tokens, page.nextPageToken])),
        ),
      ];
    });

  function oninput(event) {
    search = event.target.value;
    tokens = [""];
    load();
  }

  const remove = () =>
    confirm(
      `Delete ${gallery}?`,
      "Everyone in it and all their faces are erased. This cannot be undone.",
      async () => {
        await call("Gallery/DeleteGallery", { gallery });
        location.hash = link("galleries");
      },
    );

  load();
  return [
    heading("People", menu),
    enrolment(gallery, signal, load),
    card(
      "",
      h(
        ".row.heading",
        {},
        field("Search", "search", { type: "search", oninput }),
        button("Delete gallery", remove, "danger"),
      ),
      listing,
    ),
  ];
}

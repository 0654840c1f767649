import { ask, button } from "../actions.js";
import { call } from "../api.js";
import { galleries, link } from "../place.js";
import { live } from "../regions.js";
import { can } from "../session.js";
import { badge, card, choice, count, empty, field, h, heading, soft } from "../ui.js";

function state(gallery) {
  if (gallery.fitError) return badge("update failed", "bad");
  if (!gallery.faces) return badge("empty", "soft");
  return gallery.model?.revision === gallery.revision
    ? badge("up to date", "good")
    : badge("updating", "warn");
}

function create() {
  const framings = [
    ["FRAMING_DETECT", "Photographs: find the face"],
    ["FRAMING_CROPPED", "Already cropped to the face"],
  ];
  ask(
    "New gallery",
    "Create",
    async ({ name, framing }) => {
      const { gallery } = await call("Gallery/CreateGallery", {
        gallery: name,
        settings: { framing },
      });
      location.hash = link("people", gallery.name);
    },
    [field("Name", "name", { required: true }), choice("Pictures", "framing", framings)],
  );
}

function tile(gallery) {
  const view = can("Gallery/ListPeople") ? "people" : can("Recognition/Identify") && "try";
  const { framing } = gallery.settings;
  return h(
    view ? "a.card" : ".card",
    { href: view && link(view, gallery.name), "data-key": gallery.name },
    h(".row.heading", {}, h("h2", {}, gallery.name), state(gallery)),
    h("p", {}, `${count(gallery.people, "person", "people")}, ${count(gallery.faces, "face")}`),
    soft(framing === "FRAMING_CROPPED" ? "cropped faces" : "photographs"),
  );
}

function listing(found) {
  if (found.length) return h(".tiles.wide", {}, found.map(tile));
  const next = can("Gallery/CreateGallery") ? "Choose New gallery to begin." : "There is none yet.";
  return card("", empty(`A gallery is a set of people that is searched as one. ${next}`));
}

export default async function view({ signal }) {
  const tiles = live(galleries, listing, signal);
  await tiles.ready;
  return [
    heading("Galleries", can("Gallery/CreateGallery") && button("New gallery", create, "primary")),
    tiles,
  ];
}

import { ask, button } from "../actions.js";
import { call, words } from "../api.js";
import { galleries, link } from "../place.js";
import { badge, card, choice, count, empty, field, h, heading, soft } from "../ui.js";

function state(gallery) {
  if (gallery.fitError) return badge("fit failed", "bad");
  if (!gallery.faces) return badge("empty", "soft");
  return gallery.model?.revision === gallery.revision
    ? badge("fitted", "good")
    : badge("refit due", "warn");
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

const tile = (gallery) =>
  h(
    "a.card",
    { href: link("people", gallery.name) },
    h(".row.heading", {}, h("h2", {}, gallery.name), state(gallery)),
    h("p", {}, `${count(gallery.people, "person", "people")}, ${count(gallery.faces, "face")}`),
    soft(
      ["framing", "features", "method"]
        .map((name) => `${name} ${words(gallery.settings[name], name)}`)
        .join(" · "),
    ),
  );

export default async function view() {
  const found = await galleries();
  return [
    heading("Galleries", button("New gallery", create, "primary")),
    found.length
      ? h(".tiles.wide", {}, found.map(tile))
      : card(
          "",
          empty(
            "A gallery is a set of people that is searched as one. Choose New gallery to begin.",
          ),
        ),
  ];
}

// Where the user is. It is kept in the fragment, which no server sees.

import { all } from "./api.js";
import { can } from "./session.js";
import { choice, empty, h } from "./ui.js";

/** A view is given the first of `parts` as `name`, and the others as `more`. */
export const link = (view, ...parts) => ["#", view, ...parts.map(encodeURIComponent)].join("/");
let lastCause;

/** The `wanted` view, and the `name`, `more` and `query` that it is given. */
export function place() {
  lastCause = null;
  const [path, query] = location.hash.split("?");
  const [, wanted, name, ...more] = path.split("/").map(decodeURIComponent);
  return { wanted, name, more, query: Object.fromEntries(new URLSearchParams(query)) };
}

/** Puts a view's `query` in the address. Changes in a row with one `cause` are one step for Back. */
export function remember(view, query, cause) {
  const text = String(new URLSearchParams(Object.entries(query).filter(([, value]) => value)));
  const address = text ? `${link(view)}?${text}` : link(view);
  if (cause === lastCause) history.replaceState(null, "", address);
  else history.pushState(null, "", address);
  lastCause = cause;
}

export const refresh = () => dispatchEvent(new HashChangeEvent("hashchange"));
export const galleries = (signal) => all("Gallery/ListGalleries", "galleries", {}, { signal });

/** For a view of one gallery: the one named, or the last or first one, and a menu of the others. */
export async function chosenGallery(view, name) {
  const known = await galleries();
  const wanted = name ?? sessionStorage.getItem("gallery");
  const gallery = known.find((each) => each.name === wanted) ?? (name ? null : known[0]);
  if (!gallery) {
    const why = name ? `There is no gallery named ${name}. ` : "There is no gallery yet. ";
    const remedy = [h("a", { href: link("galleries") }, "Create one"), " first."];
    return { missing: empty(why, can("Gallery/CreateGallery") && remedy) };
  }
  sessionStorage.setItem("gallery", gallery.name);
  const menu = choice(
    "Gallery",
    "gallery",
    known.map((each) => [each.name, each.name]),
    gallery.name,
    (event) => {
      location.hash = link(view, event.target.value);
    },
  );
  return { gallery, menu };
}

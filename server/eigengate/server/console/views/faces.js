// How a person and their faces are shown, wherever they appear.

import { call, png } from "../api.js";
import { badge, count, h, svg } from "../ui.js";
import { spoken } from "./date-field.js";

export const nameOf = ({ personId, details }) => details.displayName || personId;

let batch = null;

/** Faces that are asked for together are read in one call, and so are one event in the trail. */
function read(gallery, field, id) {
  if (batch?.gallery !== gallery || batch.faceIds.length + batch.personIds.length === 100) {
    const request = { gallery, faceIds: [], personIds: [] };
    const reply = Promise.resolve().then(() => {
      batch = null;
      return call("Gallery/GetFaces", request);
    });
    batch = { ...request, reply };
  }
  batch[`${field}s`].push(id);
  return batch.reply.then(({ faces }) => {
    const found = faces.find(({ face }) => face[field] === id);
    return found && png(found.image);
  });
}

export const faceImage = (gallery, faceId) => read(gallery, "faceId", faceId);

/** An image of the person's first face. It stays blank if they have none. */
export function portrait(gallery, personId) {
  const image = h("img.portrait", { alt: "" });
  read(gallery, "personId", personId).then(
    (src) => src && image.setAttribute("src", src),
    () => {},
  );
  return image;
}

/** What keeps a person out at this moment, if anything does. */
export function standing({ validFrom, validUntil, suspended }) {
  if (suspended) return "suspended";
  if (validUntil && new Date(validUntil) <= Date.now()) return "expired";
  return validFrom && new Date(validFrom) > Date.now() ? "not yet valid" : null;
}

/** Badges for whatever is amiss with a person, or will be. */
export function marks({ details, faces, consentWithdrawn }) {
  const state = standing(details);
  return h(
    ".marks",
    {},
    state && badge(state, "bad"),
    consentWithdrawn ? badge("consent withdrawn", "warn") : !faces && badge("no pictures", "warn"),
    details.consentUntil && badge(`Erased ${after(details.consentUntil)}`, "warn"),
  );
}

export const after = (consentUntil) => `after ${spoken("consentUntil", consentUntil)}`;

/** A person's name, and a few lines about them. */
export function summary(person) {
  const { displayName, card, cardOnly, groups, validUntil } = person.details;
  const lines = [
    [displayName && person.personId, person.faces && count(person.faces, "picture")],
    [card && `Card ${card}`, cardOnly && "card alone"],
    [groups.join(", ")],
    [validUntil && `Until ${spoken("validUntil", validUntil)}`],
  ].map((parts) => parts.filter(Boolean).join(" · "));
  return [
    h("strong", {}, nameOf(person)),
    lines.map((line) => line && h("span.soft", {}, line)),
    marks(person),
  ];
}

/** A `preview` with a numbered box for each of `boxes`: a `box`, a `tone` and any `attributes`. */
export function boxed({ image, width, height }, boxes) {
  const size = Math.max(width, height) / 18;
  const label = { class: "box-label", "font-size": size, "stroke-width": size / 7 };
  return svg(
    "svg",
    { class: "photo", viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": image.alt },
    svg("image", { href: image.src, width, height }),
    boxes.map(({ box, tone, attributes }, index) => [
      svg("rect", { ...box, ...attributes, class: `box ${tone}` }),
      boxes.length > 1 &&
        svg("text", { ...label, x: box.x + size / 3, y: box.y + size * 1.1 }, String(index + 1)),
    ]),
  );
}

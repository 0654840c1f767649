// Who is in a picture, in plain words. The scores are the detail.

import { base64, call } from "../api.js";
import { picker, preview } from "../pictures.js";
import { chosenGallery, link } from "../place.js";
import { region } from "../regions.js";
import { can } from "../session.js";
import { card, empty, h, heading, soft, svg } from "../ui.js";
import { boxed, portrait, standing } from "./faces.js";

const tone = (face) => ({ VERDICT_MATCH: "good", VERDICT_UNKNOWN: "warn" })[face.verdict] ?? "bad";
const called = ({ personId, displayName }) => displayName || personId;

const STANDINGS = {
  suspended: "They are suspended",
  expired: "Their access has ended",
  "not yet valid": "Their access has not begun",
};

/** Why doors would deny someone who was recognized, if this key may know. */
async function denial(gallery, { personId }, signal) {
  if (!(personId && can("Gallery/GetPerson"))) return null;
  const { person } = await call("Gallery/GetPerson", { gallery, personId }, { signal });
  const why = STANDINGS[standing(person.details)];
  return why && h("p.notice.bad", {}, `${why}, so every door denies them.`);
}

function scores(face, threshold) {
  const highest = 1.1 * Math.max(threshold, face.candidates[0].score);
  const at = (score) => `${(100 * Math.max(score, 0)) / highest}%`;
  const bar = (candidate) =>
    h(
      ".candidate",
      {},
      h("span", {}, called(candidate)),
      svg(
        "svg",
        {
          class: `chart ${candidate.personId === face.personId ? "good" : "soft"}`,
          "aria-hidden": "true",
        },
        svg("rect", { width: at(candidate.score), y: "15%", height: "70%", rx: 3 }),
        svg("line", { x1: at(threshold), x2: at(threshold), y2: "100%" }),
      ),
      h("span", {}, candidate.score.toFixed(2)),
    );
  return h(
    "details.choices",
    {},
    h("summary", {}, "Scores"),
    h(
      ".stack",
      {},
      face.candidates.map(bar),
      soft(`A match must pass the dashed line, at ${threshold.toFixed(2)}, with a clear lead.`),
    ),
  );
}

/** A headline, and what goes under it. */
function verdict(gallery, face, threshold) {
  const { personId, candidates, adopted } = face;
  if (face.verdict === "VERDICT_POOR_QUALITY")
    return [
      "Cannot tell",
      "The face is too small, blurred or dark. Try a closer, sharper picture.",
    ];
  if (!personId)
    return [
      "Not recognized",
      candidates[1]?.score >= threshold
        ? "This face resembles more than one person. They may be enrolled twice."
        : "If this person is enrolled, add more pictures of them.",
    ];
  const match = candidates.find((each) => each.personId === personId) ?? face;
  const id = can("Gallery/GetPerson")
    ? h("a", { href: link("people", gallery, personId) }, personId)
    : personId;
  return [
    `This is ${called(match)}`,
    ["Id ", id, adopted && ". This picture was added to theirs."],
  ];
}

function answer(gallery, face, number, threshold, denied) {
  const [headline, detail] = verdict(gallery, face, threshold);
  return h(
    ".stack.answer",
    {},
    h(
      ".brief",
      {},
      face.personId && can("Gallery/GetFace") && portrait(gallery, face.personId),
      h(
        "",
        {},
        number && soft(`Face ${number}`),
        h(`h2.${tone(face)}`, {}, headline),
        soft(detail),
      ),
    ),
    denied,
    face.candidates.length > 0 && scores(face, threshold),
  );
}

async function identify(gallery, file, signal) {
  if (!(await call("Gallery/GetGallery", { gallery }, { signal })).gallery.faces)
    return card("", empty(`Nobody is enrolled in ${gallery} yet, so nobody can be recognized.`));
  const request = { gallery, image: await base64(file), top: 5 };
  const { faces, total, threshold } = await call("Recognition/Identify", request, { signal });
  const marks = faces.map((face) => ({ box: face.box, tone: tone(face) }));
  const denials = await Promise.all(faces.map((face) => denial(gallery, face, signal)));
  const shown = await preview(file, signal).catch(() => null);
  return h(
    ".columns",
    {},
    card(
      "",
      faces.map((face, index) =>
        answer(gallery, face, total > 1 ? index + 1 : null, threshold, denials[index]),
      ),
      !total && empty("No face was found. Try a picture that shows one from the front."),
      total > faces.length && soft(`These are the ${faces.length} largest of ${total} faces.`),
    ),
    shown && card("", boxed(shown, marks)),
  );
}

export default async function view({ name, signal }) {
  const { gallery, menu, missing } = await chosenGallery("try", name);
  if (missing) return [heading("Try"), card("", missing)];
  const result = region(signal, { reveal: true });
  const receive = ([file]) => result.load((turn) => identify(gallery.name, file, turn));
  return [
    heading("Try", menu),
    card("", picker("Drop a picture here to see who is in it.", receive, signal)),
    result,
  ];
}

// What became of each batch of pictures, and what can be done about those that were refused.

import { button } from "../actions.js";
import { words } from "../api.js";
import { badge, count, h, put } from "../ui.js";
import { batchesOf, discard, follow, isFinished, move, replace, send } from "./batches.js";
import { boxed, faceImage, nameOf } from "./faces.js";

const FLAWS = {
  unreadable: "This file is not a picture, or it is damaged.",
  "too large": "This picture is too large. Save a smaller copy of it.",
  "no face": "No face was found. Use a picture that shows one from the front.",
  "several faces": "This picture shows several faces. Click the one to enrol.",
  "too small": "The face is too small. Use a closer picture.",
  "too blurred": "The face is blurred. Use a sharper picture.",
  "too dark": "The face is too dark. Use a picture with more light.",
  "consent missing": "This gallery needs consent first. Record it, or invite them by link.",
  "consent withdrawn":
    "They have withdrawn their consent. Record it again, or invite them by link.",
  "enrolled as someone else": "This looks like someone who is already enrolled.",
};

function why({ failure, reason, other, forcible }, person) {
  if (failure) return failure;
  if (other)
    return `This looks like ${nameOf(other)}, who is already enrolled as ${other.personId}.`;
  const flaw = words(reason, "REJECTION_REASON");
  if (flaw === "not this person")
    return `This does not look like ${nameOf(person)}'s other pictures.`;
  if (flaw === "no face" && forcible)
    return "Too little of the face shows. Use a sharp picture with nothing covering it.";
  return FLAWS[flaw] ?? "This picture cannot be used.";
}

function refused(batch, picture) {
  const { file, shown, refusal, face } = picture;
  const { faces = [], other, forcible, failure } = refusal;
  const again = (options) => send(batch, [picture], { face, ...options });
  const failed = batch.pictures.filter((each) => each.refusal === refusal);
  const marks = faces.map((box, index) => ({
    box,
    tone: "accent choosable",
    attributes: { onclick: () => picture.state === "refused" && again({ face: index }) },
  }));
  const input = h("input", {
    type: "file",
    hidden: true,
    onchange: () => input.files.length && replace(batch, picture, input.files[0]),
  });
  return h(
    `.refusal.${faces.length ? "group" : ""}`,
    {},
    shown ? boxed(shown, marks) : h(".portrait"),
    h(
      ".stack",
      {},
      h("", {}, h("p.soft", {}, file.name), h("p", {}, why(refusal, batch.person))),
      h(
        ".row",
        {},
        faces.map((_, index) => button(`Face ${index + 1}`, () => again({ face: index }))),
        other && button(`Add to ${nameOf(other)}`, () => move(batch, [picture], other)),
        forcible && button("Enrol anyway", () => again({ force: true })),
        failure && button("Try again", () => send(batch, failed, { face })),
        !(failure || forcible || faces.length) && [button("Replace", () => input.click()), input],
        button("Leave out", () => discard(batch, [picture])),
      ),
    ),
  );
}

/** The face as it was stored, which shows whether the right one was taken. */
function accepted(gallery, picture) {
  const image = h("img", { alt: "The face that was enrolled", title: picture.file.name });
  picture.stored ??= faceImage(gallery, picture.faceId).catch(() => null);
  picture.stored.then((src) => (src ? image.setAttribute("src", src) : image.remove()));
  return image;
}

function outcome(batch) {
  const having = (wanted) => batch.pictures.filter(({ state }) => state === wanted);
  const tally = (state, text, tone) =>
    having(state).length > 0 && badge(`${count(having(state).length, "picture")} ${text}`, tone);
  return h(
    ".stack.batch",
    { "data-key": `batch for ${batch.person.personId}` },
    h(
      ".row",
      {},
      h("strong", {}, nameOf(batch.person)),
      tally("sending", "being enrolled…", "soft"),
      tally("enrolled", "enrolled", "good"),
      tally("known", "already there", "good"),
      tally("refused", "not enrolled", "bad"),
      h(".grow"),
      isFinished(batch) && button("Dismiss", () => discard(batch)),
    ),
    h(
      ".tiles.accepted",
      {},
      having("enrolled").map((picture) => accepted(batch.gallery, picture)),
    ),
    having("refused").map((picture) => refused(batch, picture)),
  );
}

/** Follows the batches that were sent to a gallery, or to one person in it. */
export function outcomes(gallery, signal, personId) {
  const element = h(".stack", { "aria-live": "polite" });
  const isShown = ({ person, isQuiet }) =>
    person && !isQuiet && (!personId || person.personId === personId);
  const draw = () => put(element, batchesOf(gallery).filter(isShown).map(outcome));
  follow(draw, signal);
  // In a person's dialog this is the last thing, below what a phone shows.
  if (personId) follow(() => element.scrollIntoView({ block: "nearest" }), signal);
  return draw();
}

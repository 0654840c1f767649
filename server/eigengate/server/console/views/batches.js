// Pictures on their way into a gallery. They outlive the view, so that leaving it drops nothing.
//
// A batch has a `gallery`, `pictures`, and a `person` once it has been sent. A picture's `state` is
// "chosen", "sending", "enrolled", "known" or "refused", and the last comes with a `refusal`.

import { base64, call } from "../api.js";
import { explain } from "../messages.js";
import { preview } from "../pictures.js";
import { session } from "../session.js";

// What one call takes, less some room for the rest of the request.
const [MAX_PICTURES, MAX_BYTES, MAX_FILE] = [100, 63 << 20, 32 << 20];
const changes = new EventTarget();
let batches = [];

const announce = () => changes.dispatchEvent(new Event("change"));
const isDone = ({ state }) => state === "enrolled" || state === "known";
export const isFinished = (batch) => batch.pictures.every(isDone);
export const allFinished = () => batches.every(isFinished);
export const batchesOf = (gallery) => batches.filter((batch) => batch.gallery === gallery);
export const follow = (listener, signal) =>
  changes.addEventListener("change", () => listener(), { signal });
/** Calls `listener` only when the server has answered, and so the gallery may have changed. */
export const afterSending = (listener, signal) =>
  changes.addEventListener("sent", () => listener(), { signal });

const pictureOf = (file) => ({ file, state: "chosen", kept: new AbortController() });

/** How many of the pictures are in each state. */
export function tally(pictures) {
  const counts = {};
  for (const { state } of pictures) counts[state] = (counts[state] ?? 0) + 1;
  return counts;
}

/** Gives a picture something to be `shown` as. A file that is no picture gets nothing. */
function reveal(picture) {
  picture.revealed ??= preview(picture.file, picture.kept.signal).then(
    (shown) => Object.assign(picture, { shown }) && announce(),
    () => {},
  );
  return picture;
}

/** Forgets some of a batch's pictures, and the batch with its last one. */
export function discard(batch, pictures = batch.pictures) {
  for (const picture of pictures) picture.kept.abort();
  withdraw(batch, pictures);
}

function withdraw(batch, pictures) {
  batch.pictures = batch.pictures.filter((picture) => !pictures.includes(picture));
  batches = batches.filter((each) => each.pictures.length);
  announce();
}

function begin(gallery, person, pictures) {
  const batch = { gallery, person, pictures, key: session.key };
  batches.unshift(batch);
  return batch;
}

/** The pictures that wait to be given to someone. */
export const draftOf = (gallery) => batchesOf(gallery).find((batch) => !batch.person);

export function stage(gallery, files) {
  (draftOf(gallery) ?? begin(gallery, null, [])).pictures.push(...files.map(pictureOf).map(reveal));
  announce();
}

/** As few calls as the limits allow, since the server judges a call's pictures by each other. */
function* calls(pictures) {
  let [part, bytes] = [[], 0];
  for (const picture of pictures) {
    if (part.length === MAX_PICTURES || bytes + picture.file.size > MAX_BYTES) {
      yield part;
      [part, bytes] = [[], 0];
    }
    part.push(picture);
    bytes += picture.file.size;
  }
  if (part.length) yield part;
}

async function sendPart({ gallery, person: { personId }, key }, part, options) {
  const ask = (rpc, request) => call(rpc, { gallery, personId, ...request }, { key });
  // Enroll would bring back someone who has been deleted or renamed meanwhile.
  await ask("Gallery/GetPerson");
  const images = await Promise.all(part.map(({ file }) => base64(file)));
  const { accepted, rejected } = await ask("Recognition/Enroll", { images, ...options });
  for (const { index, duplicate, faceId } of accepted)
    Object.assign(part[index], { state: duplicate ? "known" : "enrolled", faceId });
  for (const refusal of rejected) {
    const other = refusal.resembles && { personId: refusal.resembles };
    refusal.other = other && (await ask("Gallery/GetPerson", other).catch(() => ({}))).person;
    Object.assign(part[refusal.index], { state: "refused", refusal });
  }
}

/** `face` and `force` hold for this sending alone. */
export async function send(batch, pictures, { face, force } = {}) {
  const tooLarge = { state: "refused", refusal: { reason: "REJECTION_REASON_TOO_LARGE" } };
  for (const picture of pictures)
    Object.assign(picture, picture.file.size > MAX_FILE ? tooLarge : { state: "sending", face });
  announce();
  for (const part of calls(pictures.filter(({ state }) => state === "sending"))) {
    await sendPart(batch, part, { face, force }).catch((error) => {
      const refusal = { failure: explain(error) };
      for (const picture of part) Object.assign(picture, { state: "refused", refusal });
    });
    for (const picture of part) if (picture.state === "refused") reveal(picture);
    announce();
    if (!batch.isQuiet) changes.dispatchEvent(new Event("sent"));
  }
}

export function sendDraft(gallery, person) {
  for (const old of batchesOf(gallery).filter(isFinished)) discard(old);
  const batch = Object.assign(draftOf(gallery), { person });
  send(batch, batch.pictures);
}

export function enrol(gallery, person, files) {
  const batch = begin(gallery, person, files.map(pictureOf));
  send(batch, batch.pictures);
}

/**
 * Enrols each [person, files] in turn, and returns all the pictures. Such a batch `isQuiet` until
 * it has been sent, and stays only if something was refused.
 */
export function enrolInTurn(gallery, entries) {
  const queue = entries.map(([person, files]) => {
    const pictures = files.map((file) => ({ ...pictureOf(file), state: "sending" }));
    return Object.assign(begin(gallery, person, pictures), { isQuiet: true });
  });
  async function work() {
    for (const batch of queue) {
      await send(batch, batch.pictures);
      batch.isQuiet = false;
      discard(batch, isFinished(batch) ? batch.pictures : []);
    }
    changes.dispatchEvent(new Event("sent"));
  }
  work();
  return queue.flatMap((batch) => batch.pictures);
}

/** Gives refused pictures to another person. */
export function move(batch, pictures, person) {
  const moved = begin(batch.gallery, person, pictures);
  withdraw(batch, pictures);
  return send(moved, pictures, { face: pictures[0].face });
}

/** Puts another file in the place of a refused one. */
export function replace(batch, picture, file) {
  const fresh = pictureOf(file);
  batch.pictures.push(fresh);
  discard(batch, [picture]);
  return send(batch, [fresh]);
}

/** Follows a person who was renamed or merged, or with no `successor`, deleted. */
export function redirect(gallery, personId, successor) {
  for (const batch of batchesOf(gallery).filter(({ person }) => person?.personId === personId))
    if (successor) batch.person = successor;
    else discard(batch);
  announce();
}

addEventListener("beforeunload", (event) => allFinished() || event.preventDefault());
// Whoever signs in next must not see these pictures.
addEventListener("hashchange", () => {
  for (const batch of batches.filter(({ key }) => key !== session.key)) discard(batch);
});

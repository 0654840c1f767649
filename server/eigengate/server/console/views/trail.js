// The audit trail as a table that follows the server, newest first.

import { button } from "../actions.js";
import { call } from "../api.js";
import { link } from "../place.js";
import { paged } from "../regions.js";
import { can } from "../session.js";
import { badge, count, empty, h, moment, put, table } from "../ui.js";
import { outcome } from "./door-words.js";
import { describeEvent } from "./event-words.js";
import { respond } from "./responding.js";

const kinds = (...names) => names.map((name) => `EVENT_KIND_${name}`);
const URGENT = kinds("ALARM", "READER_OFFLINE", "CAMERA_DOWN", "CARD_READER_DOWN", "PANEL_DOWN");
export const FAULTS = [
  ...URGENT,
  ...kinds("READER_ONLINE", "CAMERA_UP", "CARD_READER_UP", "PANEL_UP"),
];
const isAttempt = ({ kind }) => ["EVENT_KIND_DECISION", "EVENT_KIND_TRIAL"].includes(kind);
const note = (...text) => h(".soft", {}, text);

/** A person's name, which leads to their events. */
export const person = (gallery, id, name, number) =>
  id
    ? h("a", { href: link("events", "person", gallery, id), title: id }, name || id)
    : h("span.soft", {}, `erased person no. ${number}`);

const scored = ({ reason, score, threshold }) =>
  reason !== "DECISION_REASON_ALLOWED" &&
  threshold != null &&
  note(`Score ${score.toFixed(2)}, and a match needs ${threshold.toFixed(2)}`);

function what(event) {
  if (!isAttempt(event)) {
    const [headline, particulars] = describeEvent(event);
    const title = URGENT.includes(event.kind) ? badge(headline, "bad") : headline;
    return [title, particulars && note(particulars)];
  }
  const others = event.otherFaces === 1 ? "1 other face" : `${event.otherFaces} other faces`;
  return [
    h(
      ".row",
      {},
      event.kind === "EVENT_KIND_TRIAL" && badge("trial", "warn"),
      outcome(event.reason),
    ),
    scored(event),
    event.otherFaces > 0 && note(`${others} near the door`),
  ];
}

function who(event) {
  const { gallery, personNumber, holderNumber } = event;
  if (personNumber === "0" && event.subjectIds.length)
    return h(
      "details",
      {},
      h("summary", {}, count(event.subjectIds.length, "person", "people")),
      event.subjectIds.join(", "),
    );
  const named =
    personNumber !== "0" && person(gallery, event.personId, event.displayName, personNumber);
  if (!isAttempt(event) && holderNumber === "0") return named;
  if (holderNumber === "0") return named && [named, note("by face")];
  const holder = person(gallery, event.holderId, event.holderDisplayName, holderNumber);
  if (!isAttempt(event)) return named || ["Card of ", holder];
  if (holderNumber === personNumber || event.reason === "DECISION_REASON_ALLOWED")
    return [holder, note(event.faceCompared ? "by card and face" : "by card alone")];
  return named
    ? [h("", {}, "Face of ", named), h("", {}, "Card of ", holder)]
    : ["Card of ", holder, note(event.faceCompared ? "no face recognized" : "no face compared")];
}

function key({ keyId, keyName }) {
  if (keyId === "sign-in-link") return "the sign-in link";
  if (keyId === "invitation-link") return "their link";
  return keyName || keyId || "the server";
}

function response(event) {
  const isUrgent = isAttempt(event) || event.kind === "EVENT_KIND_ALARM";
  if (!(isUrgent && (event.personId || event.holderId) && can("Gallery/UpdatePerson"))) return null;
  const summary = () => [note(`${moment(event.time)} at ${event.door}`), h("", {}, what(event))];
  return button("Respond", () => respond(event, [summary(), h("", {}, who(event))]));
}

const cells = (event) => [
  h("time", { datetime: event.time }, moment(event.time)),
  what(event),
  who(event),
  event.door ? h("a", { href: link("events", "door", event.door) }, event.door) : event.gallery,
  h("span.soft", { "data-label": "by:", title: event.keyId }, key(event)),
  response(event),
];

function draw(events) {
  if (!events.length) return empty("There are no events to show.");
  const element = table(["Time", "Event", "Person", "Where", "By", ""], events.map(cells));
  for (const [index, row] of element.querySelectorAll("tbody tr").entries())
    row.dataset.key = `event ${events[index].eventId}`;
  return element;
}

/**
 * The events that `filter()` keeps, `pageSize` at a time. Its `state` says whether it is live.
 *
 * Each page is read whole, again and again. So an outage leaves no gap, an erased person's name
 * goes from the rows that are shown, and the server's silence is noticed.
 */
export function trail(filter, pageSize, signal) {
  async function read(pageToken, signal) {
    const request = { filter: filter(), pageSize, pageToken, newestFirst: true };
    return call("Audit/ListEvents", request, { signal });
  }

  const element = paged(read, "events", draw, signal, { turns: ["Newer", "Older"], every: 1500 });
  element.classList.add("trail");
  element.state = h("span", { role: "status" });
  element.addEventListener("checked", ({ detail: error }) => {
    const [text, tone] = error ? ["not up to date", "warn"] : ["live", "good"];
    if (element.state.textContent !== text) put(element.state, badge(text, tone));
  });
  return element;
}

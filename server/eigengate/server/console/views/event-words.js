// What an event that is no decision says, in plain words.

import { words } from "../api.js";
import { count, moment } from "../ui.js";
import { describeDay, describeRate, describeWindow, weekday } from "./door-words.js";

const spaced = (name) => String(name).replaceAll("_", " ");
const listed = (items, none) => items.join(", ") || none;
const time = (seconds) => (seconds === null ? "no limit" : moment(1000 * seconds));
const hours = (window) => describeWindow({ ...window, days: window.days.map(weekday) });

// A phrase for each field of a door, a person or a gallery whose name and value do not read well.
const PHRASES = {
  lockdown: (on) => (on ? "locked down" : "lockdown ended"),
  mode: (mode) => `asks for ${spaced(mode)}`,
  everyone: (on) => (on ? "admits everyone" : "admits only its groups"),
  groups: (groups) => `groups: ${listed(groups, "none")}`,
  windows: (windows) => `hours: ${listed(windows.map(hours), "all")}`,
  holidays: (days) =>
    days.length > 3
      ? count(days.length, "holiday")
      : `holidays: ${listed(days.map(describeDay), "none")}`,
  time_zone: (zone) => `time zone: ${zone || "none"}`,
  card_failures: (n) => `a card locks out after ${count(n, "failure")}`,
  door_failures: (n) => `alarm after ${count(n, "failure")}`,
  lockout_seconds: (n) => `lockout of ${count(n, "second")}`,
  false_accept_rate: (rate) => `false accept rate: ${describeRate(rate)}`,
  method: (method) => `method: ${method === "metric" ? "standard" : method}`,
  suspended: (on) => (on ? "suspended" : "suspension lifted"),
  card_only: (on) => (on ? "card alone is enough" : "needs card and face"),
  valid_from: (when) => `valid from: ${time(when)}`,
  valid_until: (when) => `valid until: ${time(when)}`,
  consent_until: (when) => `consent until: ${time(when)}`,
};

function phrase([name, value]) {
  // The trail does not keep what could identify a person.
  if (value === "changed") return `${spaced(name)} changed`;
  return PHRASES[name]?.(value) ?? `${spaced(name)}: ${spaced(value)}`;
}

const changes = (detail) => Object.entries(detail).map(phrase).join("; ");
const pictures = ({ face_ids = [] }) => count(face_ids.length, "picture");
const revoked = ({ revoked_keys = [] }) =>
  revoked_keys.length > 0 && `${count(revoked_keys.length, "key")} revoked`;

function doorUpdated({ lockdown, lockdown_id: _, ...rest }) {
  if (lockdown !== undefined) return [lockdown ? "Locked down" : "Lockdown ended", changes(rest)];
  return changes(rest) ? ["Door changed", changes(rest)] : ["Lockout ended, if there was one"];
}

const ALARMS = {
  blocked_card: "a blocked card was used",
  card_locked_out: "a card is locked out",
  tamper: "the card reader is tampered with",
};

// For each kind, a headline and its particulars, from the event's detail.
const KINDS = {
  enrolled: (d) => [`${pictures(d)} enrolled`, d.forced && "despite a warning"],
  "face adopted": () => ["Picture added from a sure match"],
  "faces deleted": (d) => [`${pictures(d)} deleted`],
  "person created": (d) => ["Person added", changes(d).replaceAll(" changed", " set")],
  "person updated": (d) => ["Person changed", changes(d) || "saved, which ends a card's lockout"],
  "person deleted": (d) => ["Person deleted", Object.values(d).map(spaced).join()],
  "person renamed": () => ["Person's id changed"],
  "person exported": () => ["Person's data exported"],
  "people merged": (d) => ["Two people merged", d.card_dropped && "one card was dropped"],
  "duplicates sought": () => ["Searched for duplicates"],
  "gallery created": () => ["Gallery created"],
  "gallery trained": (d) => ["Recognition settings saved", changes(d)],
  "gallery deleted": (d) => [
    `Gallery deleted, with ${count(d.people ?? 0, "person", "people")}`,
    revoked(d),
  ],
  "door created": ({ mode, everyone, groups, windows }) => [
    "Door created",
    changes({ mode, ...(everyone ? { everyone } : { groups }), windows }),
  ],
  "door updated": doorUpdated,
  "door deleted": (d) => ["Door deleted", revoked(d)],
  "key created": (d) => [
    `Key “${d.name}” created`,
    [d.scopes.join(", "), d.door && `door ${d.door}`, d.galleries.join(", ")]
      .filter(Boolean)
      .join("; "),
  ],
  "key revoked": (d) => [`Key “${d.name ?? d.key_id}” revoked`],
  "webhook created": (d) => ["Webhook created", d.origin],
  "webhook deleted": (d) => ["Webhook deleted", d.origin],
  "webhook tested": (d) => ["Webhook tested", d.origin],
  acknowledged: (d) => ["Acknowledged", d.kind.startsWith("door") ? "lockdown" : spaced(d.kind)],
  alarm: (d) => ["Alarm", ALARMS[d.cause] ?? `${count(d.failures, "failure")} in a row`],
  "card blocked": () => ["Card blocked"],
  "card unblocked": () => ["Card unblocked"],
  "consent withdrawn": () => ["Consent withdrawn, and pictures erased"],
  "people distinguished": (d) => [d.different ? "Marked as not a duplicate" : "Mark taken back"],
  restored: () => ["Restored from a backup"],
  "sealing key rotated": () => ["Encryption key changed"],
  "signed in": (d) => ["Signed in", d.scopes.join(", ")],
  "faces viewed": (d) => [d.face_ids ? `${pictures(d)} viewed` : "Pictures viewed for approval"],
  "events exported": (d) => ["Events exported", count(d.events ?? d.attendance, "row")],
  "model drawn": () => ["Model's pictures drawn", "from everyone's faces"],
  verified: (d) => ["Picture verified", spaced(d.verdict)],
  identified: (d) => ["Face searched for", spaced(d.verdict)],
  invited: () => ["Invited by link"],
  "invitation accepted": () => ["Consent and pictures sent"],
  "invitation declined": () => ["Invitation declined"],
  "invitation approved": () => ["Pictures approved, and consent recorded"],
  "invitation cancelled": () => ["Invitation cancelled"],
  "camera down": () => ["Camera down"],
  "camera up": () => ["Camera up"],
  "reader offline": () => ["Reader offline"],
  "reader online": () => ["Reader online"],
  "card reader down": () => ["Card reader down"],
  "card reader up": () => ["Card reader up"],
  "panel down": () => ["Panel down"],
  "panel up": () => ["Panel up"],
  "offline attempt": (d) => ["Card while offline", d.passed ? "passed to the panel" : "kept out"],
};

export const KIND_NAMES = ["decision", "trial", ...Object.keys(KINDS)];

/** A headline, and particulars if there are any. */
export function describeEvent(event) {
  const [kind, detail] = [words(event.kind, "EVENT_KIND"), JSON.parse(event.detail || "{}")];
  return KINDS[kind]?.(detail) ?? [kind, changes(detail)];
}

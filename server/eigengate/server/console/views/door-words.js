// A door's rules and decisions in plain words.

import { constant, words } from "../api.js";
import { session } from "../session.js";
import { badge, count } from "../ui.js";

export const DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];
export const weekday = (day) => `WEEKDAY_${day.toUpperCase()}`;

const DENIALS = {
  "request id reused": "repeated request",
  "card required": "no card",
  fault: "server fault",
  unreadable: "unreadable picture",
  "no face": "no face seen",
  "poor quality": "picture too poor",
  "card mismatch": "someone else's card",
  "unknown face": "face not recognized",
  expired: "access expired",
  "not yet valid": "access not begun",
  "wrong group": "not in the door's groups",
  "late frames": "the camera's pictures came too late",
  "not live": "face not seen to be live",
};

const OTHER_DENIALS = [
  ...["lockdown", "door locked out", "unknown card", "card locked out", "blocked card"],
  ...["consent expired", "holiday", "outside hours", "suspended", "not enrolled"],
];

/** Each reason for a denial, as [value, text]. */
export const REASONS = [...Object.entries(DENIALS), ...OTHER_DENIALS.map((why) => [why, why])]
  .map(([why, text]) => [constant(why, "DECISION_REASON"), text])
  .sort(([, one], [, other]) => one.localeCompare(other));

/** The outcome of a decision or a trial, as a badge. */
export function outcome(reason) {
  const why = words(reason, "DECISION_REASON");
  if (why === "turn head") return badge("asked to turn their head", "warn");
  return why === "allowed" ? badge(why, "good") : badge(`denied: ${DENIALS[why] ?? why}`, "bad");
}

/** A time of day, perhaps without its leading zero, in a form that sorts. */
const padded = (clock) => clock.padStart(5, "0");
export const isOvernight = ({ start, end }) => end !== "" && padded(end) < padded(start);

export function describeWindow(window) {
  const open = DAYS.filter((day) => window.days.includes(weekday(day)));
  const names = open.map((day) => day.slice(0, 3));
  const unbroken =
    open.length > 2 && DAYS.indexOf(open.at(-1)) - DAYS.indexOf(open[0]) < open.length;
  const days = unbroken ? `${names[0]}–${names.at(-1)}` : names.join(", ");
  const whose = window.groups?.length ? ` for ${window.groups.join(", ")}` : "";
  return `${days} ${window.start}–${window.end}${isOvernight(window) ? " next day" : ""}${whose}`;
}

const DATE = new Intl.DateTimeFormat([], { dateStyle: "medium" });
export const describeDay = (day) => DATE.format(new Date(`${day}T12:00`));

/** The next few holidays. Swedish writes dates as ISO 8601 does. */
export function describeHolidays({ holidays, timeZone }) {
  const today = new Date().toLocaleDateString("sv", { timeZone });
  const coming = holidays.filter((day) => day >= today).sort();
  const named = coming.slice(0, 2).map((day) => (day === today ? "today" : describeDay(day)));
  if (coming.length > 2) named.push(`${coming.length - 2} more`);
  return named.join("; ") || `${count(holidays.length, "date")}, all past`;
}

export const describeRate = (rate) =>
  rate ? `1 in ${Math.round(1 / rate).toLocaleString()}` : "the gallery's";

/** What a door's liveness rule comes to on this server, and a tone if that needs attention. */
export function livenessHere({ rules, checksLiveness }) {
  if (rules.liveness === "LIVENESS_RULE_OFF") return ["off: a photograph can pass", "warn"];
  if (!checksLiveness) return ["model missing: a photograph can pass", "warn"];
  if (!session.own.livenessModel) return ["model missing: no face can pass", "bad"];
  return rules.skipDepth ? ["without depth: a large print can pass", "warn"] : ["checked", ""];
}

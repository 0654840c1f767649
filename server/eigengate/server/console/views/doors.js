// Each door as it is now, above the latest events.

import { button, confirm } from "../actions.js";
import { all, call, words } from "../api.js";
import * as lockdowns from "../lockdowns.js";
import { link } from "../place.js";
import { live } from "../regions.js";
import { can } from "../session.js";
import { badge, card, count, empty, facts, h, heading, moment } from "../ui.js";
import { showAdmitted } from "./door-admitted.js";
import { createDoor, editDoor } from "./door-rules.js";
import { tryDoor } from "./door-trial.js";
import { describeHolidays, describeRate, describeWindow, livenessHere } from "./door-words.js";
import { trail } from "./trail.js";

const [LATEST, GROUPS_LAST] = [15, 30_000];
const toned = (text, tone) => h(`span.${tone}`, {}, text);

function hours({ windows, holidays, timeZone }) {
  if (!windows.length && !holidays.length) return "all";
  const lines = windows.length ? windows.map(describeWindow) : ["every day but holidays"];
  return [lines.map((line) => h("", {}, line)), h(".soft", {}, timeZone)];
}

const READERS = {
  READER_STATE_ONLINE: ["online", "good"],
  READER_STATE_OFFLINE: ["offline", "bad"],
};

function part(up) {
  if (up === undefined) return toned("not reported", "soft");
  return up ? toned("up", "good") : toned("down", "bad");
}

function admits({ rules, emptyGroups }) {
  if (rules.everyone) return "everyone";
  const group = (name, index) => [
    index > 0 && ", ",
    emptyGroups.includes(name) ? toned(`${name} (nobody is in it)`, "warn") : name,
  ];
  return rules.groups.length ? rules.groups.map(group) : toned("nobody", "warn");
}

function about(door) {
  const { gallery, rules, checksLiveness, reader, cameraUp, cardReaderUp, panelUp } = door;
  return facts({
    Gallery: gallery,
    Admits: admits(door),
    Hours: hours(rules),
    ...(rules.holidays.length && { Holidays: describeHolidays(rules) }),
    Liveness: toned(...livenessHere({ rules, checksLiveness })),
    ...(READERS[reader] && { Reader: toned(...READERS[reader]) }),
    Camera: part(cameraUp),
    ...(cardReaderUp !== undefined && { "Card reader": part(cardReaderUp) }),
    ...(panelUp !== undefined && { Panel: part(panelUp) }),
    ...(rules.offline === "OFFLINE_RULE_PASS_CARDS" && { Offline: "cards go to the panel" }),
    ...(rules.falseAcceptRate && { "False accept rate": describeRate(rules.falseAcceptRate) }),
  });
}

function controls(door, changed) {
  const { name, rules } = door;
  const endLockout = () => call("Door/UpdateDoor", { door: name }).then(changed);
  const remove = () =>
    confirm(`Delete ${name}?`, "Keys bound to this door are revoked.", () =>
      call("Door/DeleteDoor", { door: name }).then(changed),
    );
  return [
    can("Door/TryDoor") && button("Try", () => tryDoor(door, changed)),
    can("Door/UpdateDoor") && [
      button("Edit", () => editDoor(name, changed)),
      rules.lockdown
        ? button("End lockdown", () => lockdowns.end(name).then(changed))
        : button("Lock down", () => lockdowns.begin(name).then(changed)),
      door.lockedUntil && button("End lockout", endLockout),
    ],
    can("Door/ListAdmitted") && button("Who may open", () => showAdmitted(door)),
    can("Door/DeleteDoor") && button("Delete", remove, "danger"),
  ];
}

function tile(door, changed) {
  const { name, rules, lockedUntil } = door;
  const title = h(
    ".row",
    {},
    h("h2", {}, name),
    badge(words(rules.mode, "DOOR_MODE"), rules.mode === "DOOR_MODE_FACE_ONLY" ? "warn" : "soft"),
    rules.lockdown && badge("lockdown", "bad"),
    door.tampered && badge("tampered with", "bad"),
    lockedUntil && badge(`locked out until ${moment(lockedUntil)}`, "bad"),
  );
  const history = h("a", { href: link("events", "door", name) }, "History");
  return h(
    "section.card.door",
    { "data-key": `door ${name}`, "aria-label": name },
    title,
    about(door),
    h(".row", {}, controls(door, changed), history),
  );
}

/** Each door, with its `emptyGroups` if this key may know them. */
function reader() {
  const groups = new Map();
  // A large gallery's groups take a while to list, and seldom change.
  function held(gallery, signal) {
    if (!(Date.now() < groups.get(gallery)?.until)) {
      const reply = call("Gallery/ListGroups", { gallery }, { signal }).catch(() => ({}));
      groups.set(gallery, { reply, until: Date.now() + GROUPS_LAST });
    }
    return groups.get(gallery).reply;
  }
  async function marked(door, signal) {
    const { groups } = can("Gallery/ListGroups") ? await held(door.gallery, signal) : {};
    return { ...door, emptyGroups: door.rules.groups.filter((x) => groups?.includes(x) === false) };
  }
  return async (signal) => {
    const doors = await all("Door/ListDoors", "doors", {}, { signal });
    return Promise.all(doors.map((door) => marked(door, signal)));
  };
}

function lockAll(doors, changed) {
  const locked = doors.filter(({ rules }) => rules.lockdown).length;
  const state = `${locked} of ${count(doors.length, "door is", "doors are")} locked down`;
  const lock = () => lockdowns.begin().then(changed);
  return h(
    ".row",
    { "data-key": "all doors" },
    can("Door/LockDown") && locked < doors.length && button("Lock down all", lock, "danger"),
    locked > 0 && h("strong.bad", {}, state),
  );
}

export default async function view({ signal }) {
  const mayCreate = can("Door/CreateDoor");
  const changed = () => Promise.all([doors.refresh(), latest.refresh()]);
  const none = () =>
    empty(
      "There is no door yet. A door decides who may pass, by card and face.",
      mayCreate && " Choose New door to make one.",
    );
  const tiles = (found) =>
    h(
      ".columns.doors",
      {},
      found.map((door) => tile(door, changed)),
    );
  const draw = (found) =>
    found.length ? [lockAll(found, changed), tiles(found)] : card("", none());
  const doors = live(reader(), draw, signal);
  const latest = trail(() => ({}), LATEST, signal);
  await doors.ready;
  return [
    heading("Doors", mayCreate && button("New door", () => createDoor(changed), "primary")),
    doors,
    card("", h(".row", {}, h("h2", {}, "Latest events"), latest.state), latest),
  ];
}

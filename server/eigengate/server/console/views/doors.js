// Each door as it is now, above the latest events.

import { button, confirm } from "../actions.js";
import { all, call, words } from "../api.js";
import { link } from "../place.js";
import { live } from "../regions.js";
import { can } from "../session.js";
import { badge, card, empty, facts, h, heading, moment } from "../ui.js";
import { createDoor, editDoor } from "./door-rules.js";
import { tryDoor } from "./door-trial.js";
import { describeHolidays, describeRate, describeWindow, livenessHere } from "./door-words.js";
import { trail } from "./trail.js";

const LATEST = 15;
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

const about = ({ gallery, rules, checksLiveness, reader, cameraUp, cardReaderUp, panelUp }) =>
  facts({
    Gallery: gallery,
    Admits: rules.everyone ? "everyone" : rules.groups.join(", ") || toned("nobody", "warn"),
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

function controls(door, changed) {
  const { name, rules } = door;
  // With no version: a lockdown must not fail because someone has just edited the hours.
  const update = (rules) =>
    call("Door/UpdateDoor", { door: name, rules, updateMask: Object.keys(rules).join() }).then(
      changed,
    );
  const lock = () => update({ lockdown: true });
  async function lift() {
    for (const lockdownId of door.lockdowns) await call("Door/EndLockdown", { lockdownId });
    await update({ lockdown: false });
  }
  const unlock = () =>
    confirm(
      `End the lockdown of ${name}?`,
      door.lockdowns.length
        ? "Every door that was locked down with it admits people again at once."
        : "The door admits people again at once.",
      lift,
      "End lockdown",
    );
  const remove = () =>
    confirm(`Delete ${name}?`, "Keys bound to this door are revoked.", () =>
      call("Door/DeleteDoor", { door: name }).then(changed),
    );
  return [
    can("Door/TryDoor") && button("Try", () => tryDoor(door, changed)),
    can("Door/UpdateDoor") && [
      button("Edit", () => editDoor(name, changed)),
      rules.lockdown ? button("End lockdown", unlock) : button("Lock down", lock),
      door.lockedUntil && button("End lockout", () => update({})),
    ],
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

export default async function view({ signal }) {
  const mayCreate = can("Door/CreateDoor");
  const changed = () => Promise.all([doors.refresh(), latest.refresh()]);
  const none = () =>
    empty(
      "There is no door yet. A door decides who may pass, by card and face.",
      mayCreate && " Choose New door to make one.",
    );
  const doors = live(
    (signal) => all("Door/ListDoors", "doors", {}, { signal }),
    (found) =>
      found.length
        ? h(
            ".columns.doors",
            {},
            found.map((door) => tile(door, changed)),
          )
        : card("", none()),
    signal,
  );
  const latest = trail(() => ({}), LATEST, signal);
  await doors.ready;
  return [
    heading("Doors", mayCreate && button("New door", () => createDoor(changed), "primary")),
    doors,
    card("", h(".row", {}, h("h2", {}, "Latest events"), latest.state), latest),
  ];
}

// Locking doors down, and ending that. A request that has not succeeded outlives its view.

import { confirm } from "./actions.js";
import { all, call } from "./api.js";

const PATIENCE = 10_000;

/** By door, or "" for all of them: each request that is under way, or has an `error`. */
export const unconfirmed = new Map();
export const changes = new EventTarget();

function note(door, state) {
  if (state) unconfirmed.set(door, state);
  else unconfirmed.delete(door);
  changes.dispatchEvent(new Event("change"));
}

export const dismiss = (door) => note(door, null);

export async function begin(door = "") {
  if (unconfirmed.has(door) && !unconfirmed.get(door).error) return;
  note(door, {});
  try {
    const signal = AbortSignal.timeout(PATIENCE);
    const { doors } = await call("Door/LockDown", { doors: door ? [door] : [] }, { signal });
    for (const name of [door, ...doors]) dismiss(name);
  } catch (error) {
    note(door, { error });
  }
}

async function lastChange(door) {
  const filter = { door, kinds: ["EVENT_KIND_DOOR_UPDATED"] };
  const { events } = await call("Audit/ListEvents", { filter, pageSize: 1, newestFirst: true });
  return events[0]?.eventId;
}

/** Asks, and then ends only the lockdowns that there were when it asked. */
export async function end(name) {
  // A door's version does not tell one lockdown from the next, but its events do.
  const seen = await lastChange(name);
  const doors = await all("Door/ListDoors", "doors");
  let door = doors.find((each) => each.name === name);
  const ids = door?.lockdowns ?? [];
  const others = doors.filter((x) => x.name === name || x.lockdowns.some((id) => ids.includes(id)));

  async function lift() {
    if ((await lastChange(name)) !== seen)
      throw new Error(
        "Someone has locked down or changed this door since you opened this, so nothing was ended. Cancel, and look at the door again",
      );
    for (const lockdownId of ids) {
      const { doors } = await call("Door/EndLockdown", { lockdownId });
      door = doors.find((each) => each.name === name);
    }
    const request = { door: name, rules: {}, updateMask: "lockdown", version: door.version };
    if (door.rules.lockdown && !door.lockdowns.length) await call("Door/UpdateDoor", request);
  }

  const consequence =
    others.length > 1
      ? `These were locked down together, and admit people again at once: ${others.map((x) => x.name).join(", ")}.`
      : "The door admits people again at once.";
  return confirm(`End the lockdown of ${name}?`, consequence, lift, "End lockdown");
}

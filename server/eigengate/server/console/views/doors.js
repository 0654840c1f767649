import { button, confirm, dialog } from "../actions.js";
import { all, base64, call, words } from "../api.js";
import { picker } from "../pictures.js";
import { region } from "../regions.js";
import { badge, card, empty, facts, field, h, heading, moment } from "../ui.js";
import editDoor, { describeWindow } from "./door-rules.js";
import feed, { outcome } from "./events.js";

function tryDoor({ name, rules }) {
  const open = new AbortController();
  const number = field("Card number", "card");
  const result = region();
  const decide = ([file]) =>
    result.load(async () => {
      const request = {
        door: name,
        card: number.querySelector("input").value,
        frames: [await base64(file)],
      };
      const decision = await call("Door/Decide", request);
      return h(".row", {}, outcome(decision), decision.displayName || decision.personId);
    });
  dialog(`Try ${name}`, (close) => [
    rules.mode !== "DOOR_MODE_FACE_ONLY" && number,
    picker(
      "This is a real decision: it is recorded, and sent to webhooks and MQTT.",
      decide,
      open.signal,
    ),
    result,
    h(".row", {}, button("Close", close)),
  ]).addEventListener("close", () => open.abort());
}

export default async function view({ signal }) {
  const doors = region();

  function tile(door) {
    const { name, gallery, rules, lockedUntil } = door;
    const lockdown = () =>
      doors.load(async () => {
        await call("Door/UpdateDoor", {
          door: name,
          rules: { lockdown: !rules.lockdown },
          updateMask: "lockdown",
        });
        return listing();
      });
    const remove = () =>
      confirm(`Delete ${name}?`, "Keys bound to this door are revoked.", () =>
        call("Door/DeleteDoor", { door: name }).then(load),
      );
    return card(
      "",
      h(
        ".row",
        {},
        h("h2", {}, name),
        badge(
          words(rules.mode, "DOOR_MODE"),
          rules.mode === "DOOR_MODE_FACE_ONLY" ? "warn" : "soft",
        ),
        rules.lockdown && badge("lockdown", "bad"),
        lockedUntil && badge(`locked out until ${moment(lockedUntil)}`, "bad"),
      ),
      facts({
        Gallery: gallery,
        Admits: rules.everyone ? "everyone" : rules.groups.join(", ") || "nobody",
        Hours: rules.windows.length
          ? `${rules.windows.map(describeWindow).join("; ")} (${rules.timeZone})`
          : "all",
      }),
      h(
        ".row",
        {},
        button("Try", () => tryDoor(door)),
        button("Edit", () => editDoor(door, load)),
        button(rules.lockdown ? "End lockdown" : "Lock down", lockdown),
        button("Delete", remove, "danger"),
      ),
    );
  }

  async function listing() {
    const found = await all("Door/ListDoors", "doors");
    return found.length
      ? h(".columns.doors", {}, found.map(tile))
      : card(
          "",
          empty("A door decides who may pass, by card and face. Choose New door to make one."),
        );
  }

  const load = () => doors.load(listing);
  await load();
  return [
    heading(
      "Doors",
      button("New door", () => editDoor(null, load), "primary"),
    ),
    doors,
    feed(signal),
  ];
}

// The server's API keys.

import { ask, button, confirm } from "../actions.js";
import { all, call, words } from "../api.js";
import { galleries } from "../place.js";
import { live } from "../regions.js";
import { session } from "../session.js";
import { badge, card, check, choice, field, h, heading, moment, table } from "../ui.js";
import { checklist } from "./checklist.js";
import { showSecret } from "./secret.js";

const SCOPES = {
  SCOPE_IDENTIFY: "identify: search and verify",
  SCOPE_ENROL: "enrol: manage people and faces",
  SCOPE_DECIDE: "decide: ask at doors",
  SCOPE_AUDIT: "audit: read events",
  SCOPE_ADMIN: "admin: everything",
};
const isOwn = ({ keyId }) => keyId === session.own?.key.keyId;
const revokeKey = ({ keyId }) => call("Key/RevokeKey", { keyId });

/** Resolves to the new key and its secret, unless the user cancels. */
async function createKey() {
  const [known, doors] = await Promise.all([galleries(), all("Door/ListDoors", "doors")]);
  const limits = checklist(
    "Only these galleries, if any are ticked",
    "galleries",
    [],
    "There are none.",
  );
  limits.offer(known.map(({ name }) => name));

  async function create({ name, door, ...ticked }) {
    const scopes = Object.keys(ticked);
    if (!scopes.length) throw new Error("Tick at least one thing under “What it may do”");
    if (door && scopes.join() !== "SCOPE_DECIDE")
      throw new Error(
        "A key for one door may only decide. Tick “decide” alone, or choose “Any door”",
      );
    return call("Key/CreateKey", { name, door, scopes, galleries: limits.picked() });
  }

  const controls = [
    field("What it is for", "name", { required: true }),
    h(
      "fieldset",
      {},
      h("legend", {}, "What it may do"),
      Object.entries(SCOPES).map(([scope, text]) => check(text, scope)),
    ),
    limits,
    choice("Only this door", "door", [["", "Any door"], ...doors.map(({ name }) => [name, name])]),
  ];
  return ask("New key", "Create", create, controls, { undo: ({ key }) => revokeKey(key) });
}

/** The keys that work, newest first, and then those that have `ended`. */
async function read(signal) {
  const found = await all("Key/ListKeys", "keys", {}, { signal });
  const ended = ({ revokeTime, expireTime }) =>
    revokeTime ? "revoked" : new Date(expireTime) < new Date() && "expired";
  return found
    .map((key) => ({ ...key, ended: ended(key) }))
    .sort((a, b) => !b.ended - !a.ended || new Date(b.createTime) - new Date(a.createTime));
}

export default async function view({ signal }) {
  const fresh = h(".stack", { role: "status" });

  const revoke = (key) =>
    confirm(
      `Revoke ${key.name}?`,
      isOwn(key)
        ? "You are signed in with this key. You will be signed out, and need another key to come back."
        : "Whatever uses this key stops working at once.",
      () => revokeKey(key).then(keys.refresh),
      "Revoke",
    );

  const cells = (key) => [
    h(
      ".row",
      {},
      h("strong", { title: key.keyId }, key.name),
      isOwn(key) && badge("in use here", "accent"),
    ),
    key.scopes.map((scope) => words(scope, "SCOPE")).join(", "),
    [key.door && `door ${key.door}`, ...key.doors.map((door) => `door ${door}`), ...key.galleries]
      .filter(Boolean)
      .join(", ") || "no limit",
    h("span", { "data-label": "created" }, moment(key.createTime)),
    h("span", { "data-label": "expires" }, key.expireTime ? moment(key.expireTime) : "never"),
    h(
      "",
      { "data-key": key.keyId },
      key.ended ? badge(key.ended, "soft") : button("Revoke", () => revoke(key), "danger"),
    ),
  ];
  const headers = ["Name", "May do", "Limited to", "Created", "Expires", "State"];
  const keys = live(read, (found) => table(headers, found.map(cells)), signal, { every: 5000 });

  async function create() {
    const created = await createKey();
    if (!created) return;
    showSecret(fresh, `the key for ${created.key.name}`, created.secret);
    await keys.refresh();
  }

  await keys.ready;
  return [heading("Keys", button("New key", create, "primary")), fresh, card("", keys)];
}

import { ask, button, confirm } from "../actions.js";
import { all, call, words } from "../api.js";
import { region } from "../regions.js";
import { badge, card, check, field, h, heading, list, moment, put, table } from "../ui.js";

const SCOPES = {
  SCOPE_IDENTIFY: "identify: search and verify",
  SCOPE_ENROL: "enrol: manage people and faces",
  SCOPE_DECIDE: "decide: ask at doors",
  SCOPE_AUDIT: "audit: read events",
  SCOPE_ADMIN: "admin: everything",
};

export default async function view() {
  const [keys, fresh] = [region(), h(".stack", { role: "status" })];

  function state({ keyId, name, revokeTime, expireTime }) {
    if (revokeTime) return badge("revoked", "bad");
    if (expireTime && new Date(expireTime) < new Date()) return badge("expired", "soft");
    const revoke = () => call("Key/RevokeKey", { keyId }).then(load);
    return button(
      "Revoke",
      () =>
        confirm(
          `Revoke ${name}?`,
          "Whatever uses this key stops working at once.",
          revoke,
          "Revoke",
        ),
      "danger",
    );
  }

  const load = () =>
    keys.load(async () => {
      const found = (await all("Key/ListKeys", "keys")).sort(
        (a, b) => new Date(b.createTime) - new Date(a.createTime),
      );
      return table(
        ["Name", "Scopes", "Limited to", "Created", "State"],
        found.map((key) => [
          key.name,
          key.scopes.map((scope) => words(scope, "SCOPE")).join(", "),
          [key.door && `door ${key.door}`, ...key.galleries].filter(Boolean).join(", ") ||
            "no limit",
          moment(key.createTime),
          state(key),
        ]),
      );
    });

  const create = () =>
    ask(
      "New key",
      "Create",
      async ({ name, galleries, door, ...scopes }) => {
        const { secret } = await call("Key/CreateKey", {
          name,
          door,
          galleries: list(galleries),
          scopes: Object.keys(scopes),
        });
        put(
          fresh,
          h(
            ".notice.good",
            {},
            `Copy the key for ${name} now. It is not shown again: `,
            h("code", {}, secret),
          ),
        );
        load();
      },
      [
        field("What it is for", "name", { required: true }),
        Object.entries(SCOPES).map(([scope, text]) => check(text, scope)),
        h(
          ".columns.fields",
          {},
          field("Only these galleries, with commas", "galleries"),
          field("Only this door, for decide", "door"),
        ),
      ],
    );

  await load();
  return [heading("Keys", button("New key", create, "primary")), fresh, card("", keys)];
}

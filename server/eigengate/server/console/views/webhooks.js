// The receivers to which events are posted.

import { ask, button, confirm } from "../actions.js";
import { all, call, constant, words } from "../api.js";
import { galleries } from "../place.js";
import { live } from "../regions.js";
import { badge, card, check, choice, empty, field, h, heading, table } from "../ui.js";
import { checklist } from "./checklist.js";
import { KIND_NAMES } from "./event-words.js";
import { showSecret } from "./secret.js";

const remove = ({ webhookId }) => call("Webhook/DeleteWebhook", { webhookId });

async function createWebhook() {
  const names = (await galleries()).map(({ name }) => [name, name]);
  const kinds = checklist("Only these events, if any are ticked", "kinds", []);
  kinds.offer(KIND_NAMES);
  const create = ({ url, gallery, allowPlaintext }) =>
    call("Webhook/CreateWebhook", {
      url: url.trim(),
      gallery,
      kinds: kinds.picked().map((name) => constant(name, "EVENT_KIND")),
      allowPlaintext: Boolean(allowPlaintext),
    });
  const controls = [
    field("URL", "url", { required: true, placeholder: "https://" }),
    choice("Gallery", "gallery", [["", "Any gallery"], ...names]),
    kinds,
    check("Allow plain HTTP, which others on the network can read", "allowPlaintext"),
  ];
  return ask("New webhook", "Create", create, controls, { undo: (made) => remove(made.webhook) });
}

function state({ lastError, cursor, tested }) {
  if (lastError) return [badge("failing", "bad"), h(".soft", {}, lastError)];
  if (!tested) return badge("no failure", "good");
  return Number(cursor) < tested ? badge("test under way", "warn") : badge("test arrived", "good");
}

export default async function view({ signal }) {
  const [fresh, tests] = [h(".stack", { role: "status" }), new Map()];

  async function read(signal) {
    const found = await all("Webhook/ListWebhooks", "webhooks", {}, { signal });
    return found.map((webhook) => ({ ...webhook, tested: tests.get(webhook.webhookId) }));
  }

  function cells(webhook) {
    const { webhookId, url, kinds, gallery } = webhook;
    async function test() {
      tests.set(webhookId, Number((await call("Webhook/TestWebhook", { webhookId })).eventId));
      await webhooks.refresh();
    }
    const consequence = "It gets no more events, and none of those that it has missed.";
    const drop = () => remove(webhook).then(webhooks.refresh);
    return [
      h("strong", {}, url),
      [
        kinds.map((kind) => words(kind, "EVENT_KIND")).join(", ") || "all events",
        gallery && ` of ${gallery}`,
      ],
      state(webhook),
      h(
        ".row",
        { "data-key": webhookId },
        button("Test", test),
        button("Remove", () => confirm(`Remove ${url}?`, consequence, drop, "Remove"), "danger"),
      ),
    ];
  }

  const draw = (found) =>
    found.length
      ? table(["URL", "Gets", "State", "Actions"], found.map(cells))
      : empty("There is no webhook yet. A webhook posts each event to another system.");
  const webhooks = live(read, draw, signal);

  async function create() {
    const created = await createWebhook();
    if (created) showSecret(fresh, "the secret that signs its deliveries", created.secret);
    await webhooks.refresh();
  }

  await webhooks.ready;
  return [heading("Webhooks", button("New webhook", create, "primary")), fresh, card("", webhooks)];
}

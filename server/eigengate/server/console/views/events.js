// The live feed of the audit trail.

import { problem } from "../actions.js";
import { call, stream, words } from "../api.js";
import { badge, card, empty, h, moment, put, row, table } from "../ui.js";

const SHOWN = 30;

export const outcome = ({ allowed, reason }) =>
  allowed ? badge("allowed", "good") : badge(`denied: ${words(reason, "DECISION_REASON")}`, "bad");

const named = (id, number) =>
  id || (number !== "0" && h("span.soft", {}, `erased (no. ${number})`));

const cells = (event) => [
  moment(event.time),
  event.kind === "EVENT_KIND_DECISION" ? outcome(event) : words(event.kind, "EVENT_KIND"),
  event.door || event.gallery,
  h(
    "span",
    {},
    named(event.personId, event.personNumber),
    !["0", event.personNumber].includes(event.holderNumber) &&
      h("span.soft", {}, " card of ", named(event.holderId, event.holderNumber)),
  ),
];

export default function feed(signal) {
  const [state, trouble] = [h("span", { role: "status" }), h(".stack")];
  const events = table(["Time", "Event", "Where", "Person"], []);
  const nothing = empty("Nothing has happened yet. Try a door to see its decision arrive.");
  const body = events.querySelector("tbody");
  let after;

  function add(event) {
    nothing.remove();
    body.prepend(row(cells(event)));
    body.children[SHOWN]?.remove();
  }

  async function follow() {
    if (after === undefined) {
      const { events: recent } = await call(
        "Audit/ListEvents",
        { pageSize: SHOWN, newestFirst: true },
        { signal },
      );
      after = recent[0]?.eventId ?? "0";
      recent.reverse().forEach(add);
    }
    for await (const { event, cursor } of stream("Audit/WatchEvents", { after }, signal)) {
      put(state, badge("live", "good"));
      after = cursor;
      if (event) add(event);
    }
  }

  function connect() {
    put(trouble);
    follow().catch((error) => {
      if (signal.aborted) return;
      const passing = !error.code || ["unavailable", "resource_exhausted"].includes(error.code);
      put(state, passing && badge("reconnecting", "warn"));
      if (passing) setTimeout(connect, 2000);
      else put(trouble, problem(error, connect));
    });
  }

  connect();
  return card("", h(".row", {}, h("h2", {}, "Events"), state), trouble, events, nothing);
}

// What needs an operator now, above every view and in the tab's title.

import { button } from "./actions.js";
import { call, words } from "./api.js";
import * as lockdowns from "./lockdowns.js";
import { explain } from "./messages.js";
import { link } from "./place.js";
import { live } from "./regions.js";
import { can, session } from "./session.js";
import { count, h, moment, put } from "./ui.js";
import { describeEvent } from "./views/event-words.js";

const MOST_NAMED = 4;
const [failures, raised] = [h(".stack"), h(".stack")];
let [title, watch] = ["", null];

function retitle() {
  const urgent = [...banner.querySelectorAll("[data-title]")].map((row) => row.dataset.title);
  document.title = [urgent.length && `⚠ ${[...new Set(urgent)].join(", ")}`, title]
    .filter(Boolean)
    .join(" · ");
}

const line = (word, text, ...controls) =>
  h(".row.incident", { "data-title": word }, h("span.grow", {}, text), controls);

function drawFailures() {
  const draw = ([door, { error }]) =>
    line(
      "Not locked",
      [
        h("strong", {}, door ? `${door} is not locked. ` : "The doors are not locked. "),
        error ? explain(error) : "Waiting for the server…",
      ],
      error && button("Try again", () => void lockdowns.begin(door)),
      error && button("Dismiss", () => lockdowns.dismiss(door)),
    );
  put(failures, [...lockdowns.unconfirmed].map(draw));
}

const isOfRules = ({ kind }) => words(kind, "EVENT_KIND").startsWith("door ");

/** Each alarm has a line. Doors that are locked down, or have the same fault, share one. */
function drawRaised({ incidents }, refresh) {
  const groups = Map.groupBy(incidents, ({ event }) => {
    if (event.kind === "EVENT_KIND_ALARM") return event.eventId;
    return isOfRules(event) || event.kind;
  });

  function draw(group) {
    const [{ event, count: times }] = group;
    const [word, cause] = isOfRules(event) ? ["Lockdown"] : describeEvent(event);
    const doors = [...new Set(group.map((each) => each.event.door))].sort();
    const where = doors.length > MOST_NAMED ? count(doors.length, "door") : doors.join(", ");
    async function acknowledge() {
      for (const { event } of group)
        await call("Audit/AcknowledgeIncident", { eventId: event.eventId });
      await refresh();
    }
    const href = cause ? link("events", "door", event.door) : link("doors");
    return line(
      word,
      [
        h("a", { href }, h("strong", {}, `${word} at ${where}`)),
        cause && `: ${cause}${times > 1 ? `, and ${count(times - 1, "earlier alarm")}` : ""}`,
        " ",
        h("span.soft.line", {}, moment(event.time)),
      ],
      button("Acknowledge", acknowledge),
    );
  }

  return [...groups.values()].map(draw);
}

/** Names the tab, and follows the incidents of whoever is signed in. */
export function follow(name) {
  title = name;
  const key = can("Audit/ListIncidents") && session.key;
  if (watch?.key !== key) {
    watch?.ended.abort();
    watch = { key, ended: new AbortController() };
    const read = (signal) => call("Audit/ListIncidents", {}, { signal });
    const list =
      key &&
      live(read, (found) => drawRaised(found, list.refresh), watch.ended.signal, {
        waiting: null,
        complain: () => h("p.warn", {}, "New alarms cannot be seen, as the server is silent."),
      });
    put(raised, list);
  }
  retitle();
}

export const banner = h(
  "section.incidents",
  { "aria-label": "Incidents", "aria-live": "polite" },
  h(".stack", {}, failures, raised),
);
new MutationObserver(retitle).observe(banner, { childList: true, subtree: true });
lockdowns.changes.addEventListener("change", drawFailures);

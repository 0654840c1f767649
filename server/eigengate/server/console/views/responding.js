// The dialog that acts on an event: on its card, and on each person in it.

import { button, dialog } from "../actions.js";
import { call } from "../api.js";
import { link } from "../place.js";
import { live } from "../regions.js";
import { badge, h } from "../ui.js";
import { marks, nameOf, portrait } from "./faces.js";
import { block, suspend } from "./standing.js";

/** `summary` says what happened. */
export function respond({ gallery, personId, holderId, card }, summary) {
  const ids = [...new Set([personId, holderId])].filter(Boolean);
  const personOf = async (personId, signal) =>
    (await call("Gallery/GetPerson", { gallery, personId }, { signal })).person;

  dialog("Respond", (close, signal) => {
    const control = (text, change) => button(text, () => change().then(shown.refresh), "danger");

    const one = (person) =>
      h(
        "section.stack.batch",
        { "aria-label": nameOf(person), "data-key": person.personId },
        h(
          ".brief",
          {},
          portrait(gallery, person.personId),
          h("", {}, h("strong", {}, nameOf(person)), marks(person)),
        ),
        h(
          ".row",
          {},
          h("a", { href: link("people", gallery, person.personId) }, "Open their page"),
          !person.details.suspended && control("Suspend", () => suspend(gallery, person, true)),
          person.details.cards.includes(card) &&
            control(`Block card ${card}`, () => block(gallery, card)),
          person.blockedCards.includes(card) && badge(`Card ${card} is blocked`, "bad"),
        ),
      );

    const read = (signal) => Promise.all(ids.map((id) => personOf(id, signal)));
    const shown = live(read, (people) => people.map(one), signal);
    return [summary, shown, h(".row", {}, button("Close", close))];
  });
}

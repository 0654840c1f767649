// A person's cards, suspension and consent.

import { ask, button } from "../actions.js";
import { call } from "../api.js";
import { badge, field, h } from "../ui.js";
import { marks } from "./faces.js";
import { block, suspend, unblock, withdrawConsent } from "./standing.js";

/** `act(change)` makes a change, which resolves to whether it was made, and draws the page anew. */
export function access(gallery, person, act) {
  const { personId, version, details, blockedCards, consentWithdrawn } = person;
  const control = (text, change, tone) => button(text, () => act(change), tone);

  const add = () =>
    ask("Add a card", "Add", ({ card }) => call("Gallery/AddCard", { gallery, personId, card }), [
      field("Card number", "card", { required: true }),
    ]);
  const remove = (card) =>
    call("Gallery/UpdatePerson", {
      gallery,
      personId,
      details: { cards: details.cards.filter((each) => each !== card) },
      updateMask: "cards",
      version,
    });
  const held = (card, ...rest) =>
    h(".row.held", { "data-key": `card ${card}` }, h("span.grow", {}, `Card ${card}`), rest);

  return [
    marks(person),
    details.cards.map((card) =>
      held(
        card,
        control("Block", () => block(gallery, card), "danger"),
        details.cards.length > 1 && control("Take back", () => remove(card)),
      ),
    ),
    blockedCards.map((card) =>
      held(
        card,
        badge("blocked", "bad"),
        control("Unblock", () => unblock(gallery, card)),
      ),
    ),
    h(
      ".row",
      { "data-key": "access" },
      control("Add a card", add),
      details.suspended
        ? control("Lift suspension", () => suspend(gallery, person, false))
        : control("Suspend", () => suspend(gallery, person, true), "danger"),
      !consentWithdrawn &&
        control("Withdraw consent", () => withdrawConsent(gallery, person), "danger"),
    ),
  ];
}

// The dialog that shows what a door would decide.

import { button, dialog, form } from "../actions.js";
import { base64, call } from "../api.js";
import { picker } from "../pictures.js";
import { field, h, put, soft } from "../ui.js";
import { outcome } from "./door-words.js";

const LIVENESS = {
  LIVENESS_PASSED: "The face is live.",
  LIVENESS_FAILED: "It seems to be a print or a screen.",
};

export function tryDoor({ name, rules }, recorded) {
  const asksForCard = rules.mode !== "DOOR_MODE_FACE_ONLY";
  const [chosen, result] = [h(".row"), h(".stack", { role: "status" })];
  let [picture, edits] = [undefined, 0];

  /** A result holds only for the card and the picture that it was asked for. */
  function outdate() {
    edits += 1;
    put(result);
  }

  function choose([file]) {
    picture = file;
    outdate();
    const remove = button("Remove", () => choose([]));
    put(chosen, file && [h("span", {}, "Picture: ", h("strong", {}, file.name)), remove]);
  }

  async function decide({ card = "" }) {
    if (!picture && !card.trim())
      throw new Error(asksForCard ? "Type a card number, or choose a picture" : "Choose a picture");
    outdate();
    const [asked, frames] = [edits, picture ? [await base64(picture)] : []];
    const { decision } = await call("Door/TryDoor", { door: name, card, frames });
    recorded();
    if (asked !== edits) return;
    const who = h("strong", {}, decision.displayName || decision.personId);
    put(result, h(".row", {}, outcome(decision.reason), who, LIVENESS[decision.liveness]));
    result.closest("form").lastChild.scrollIntoView({ block: "nearest" });
  }

  dialog(`Try ${name}`, (close, signal) =>
    form(
      "Decide",
      decide,
      [
        soft("This is recorded as a trial. It opens no door, and locks nobody out."),
        asksForCard && field("Card number", "card", { oninput: outdate }),
        picker("Drop a picture of whoever is at the door.", choose, signal),
        chosen,
        result,
      ],
      { beside: button("Close", close) },
    ),
  );
}

// What stops a person or a card at the doors. Each asks first, and resolves to whether it was done.

import { confirm } from "../actions.js";
import { call } from "../api.js";
import { nameOf } from "./faces.js";

export function suspend(gallery, person, suspended) {
  const request = { gallery, personId: person.personId, updateMask: "suspended" };
  const change = () => call("Gallery/UpdatePerson", { ...request, details: { suspended } });
  const name = nameOf(person);
  return suspended
    ? confirm(`Suspend ${name}?`, "Every door denies them until this is lifted.", change, "Suspend")
    : confirm(
        `Lift the suspension of ${name}?`,
        "Their doors admit them again at once.",
        change,
        "Lift suspension",
      );
}

export const block = (gallery, card) =>
  confirm(
    `Block the card ${card}?`,
    "It opens no door, and raises an alarm wherever it is tried. No import brings it back.",
    () => call("Gallery/BlockCard", { gallery, card }),
    "Block card",
  );

export const unblock = (gallery, card) =>
  confirm(
    `Unblock the card ${card}?`,
    "It works for its holder again at once.",
    () => call("Gallery/UnblockCard", { gallery, card }),
    "Unblock card",
  );

export const withdrawConsent = (gallery, person) =>
  confirm(
    `Withdraw the consent of ${nameOf(person)}?`,
    "Their pictures are erased for good, and no new ones are taken until consent is recorded again. Their other details stay.",
    () => call("Gallery/WithdrawConsent", { gallery, personId: person.personId }),
    "Withdraw consent",
  );

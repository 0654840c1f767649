// Pairs of people who seem to be one, side by side.

import { button, confirm, dialog } from "../actions.js";
import { all, call } from "../api.js";
import { region } from "../regions.js";
import { empty, h, soft } from "../ui.js";
import { redirect } from "./batches.js";
import { faceImage, nameOf, summary } from "./faces.js";

const FACES = 4;

async function withFaces(gallery, personId) {
  const [{ person }, { faces }] = await Promise.all([
    call("Gallery/GetPerson", { gallery, personId }),
    call("Gallery/ListFaces", { gallery, personId, pageSize: FACES }),
  ]);
  const images = await Promise.all(faces.map(({ faceId }) => faceImage(gallery, faceId)));
  return { ...person, images };
}

function consequence(kept, gone) {
  const { card } = gone.details;
  const losesCard = card && (kept.details.card || kept.details.cardOnly);
  return [
    `${kept.personId} takes the pictures and history of ${gone.personId}, who is deleted, and any details that they lack, such as groups, but no end date. `,
    losesCard && `The card ${card} stops working. `,
    "This cannot be undone.",
  ];
}

export default function reviewDuplicates(gallery, changed) {
  dialog("Duplicates", (close, signal) => {
    const shown = region(signal);
    let pairs;

    function drop(isSettled) {
      pairs = pairs.filter((pair) => !isSettled(pair));
      return shown.load(next);
    }

    function side(kept, gone) {
      async function merge() {
        const request = { gallery, personId: gone.personId, into: kept.personId };
        redirect(gallery, gone.personId, (await call("Gallery/MergePeople", request)).person);
        changed();
        await drop(({ first, second }) => [first, second].includes(gone.personId));
      }
      const title = `Merge ${gone.personId} into ${kept.personId}?`;
      const image = (src) => h("img", { src, alt: `A picture of ${nameOf(kept)}` });
      return h(
        ".side",
        {},
        h(".tiles", {}, kept.images.map(image)),
        h(".lines", {}, summary(kept)),
        button(`Keep ${kept.personId}`, () =>
          confirm(title, consequence(kept, gone), merge, "Merge"),
        ),
      );
    }

    async function next(signal) {
      const again = Boolean(pairs);
      pairs ??= await all("Gallery/FindDuplicates", "duplicates", { gallery }, { signal });
      const [pair] = pairs;
      if (!pair)
        return empty(again ? "No more pairs to review." : "Nobody seems to be here twice.");
      try {
        const ids = [pair.first, pair.second];
        const [one, other] = await Promise.all(ids.map((id) => withFaces(gallery, id)));
        return [
          soft(
            `Is this one person? If so, choose the id to keep. Strangers can look alike, so compare the faces. Pairs left: ${pairs.length}.`,
          ),
          h(".sides", {}, side(one, other), side(other, one)),
          button("They are different people", async () => {
            await call("Gallery/MarkDifferent", { gallery, first: ids[0], second: ids[1] });
            await drop((each) => each === pair);
          }),
        ];
      } catch (error) {
        if (error.reason !== "PERSON_NOT_FOUND") throw error;
        pairs.shift();
        return next(signal);
      }
    }

    shown.load(next);
    return [shown, h(".row", {}, button("Close", close))];
  });
}

// Pairs of people who seem to be one, side by side.

import { ask, button, dialog } from "../actions.js";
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

/** What the server says that `kept` would become. */
function consequence(kept, gone, merged) {
  const lost = gone.details.cards.filter((card) => !merged.details.cards.includes(card));
  return [
    h(
      "p",
      {},
      `${kept.personId} takes the pictures and history of ${gone.personId}, who is deleted. `,
      lost.map((card) => `The card ${card} stops working. `),
      "This cannot be undone. The result:",
    ),
    h(".lines.notice", {}, summary(merged)),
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
      const request = { gallery, personId: gone.personId, into: kept.personId };
      async function merge() {
        redirect(gallery, gone.personId, (await call("Gallery/MergePeople", request)).person);
        changed();
        await drop(({ first, second }) => [first, second].includes(gone.personId));
      }
      async function propose() {
        const { person } = await call("Gallery/MergePeople", { ...request, dryRun: true });
        const title = `Merge ${gone.personId} into ${kept.personId}?`;
        await ask(title, "Merge", merge, consequence(kept, gone, person), { tone: "danger" });
      }
      const image = (src) => h("img", { src, alt: `A picture of ${nameOf(kept)}` });
      return h(
        ".side",
        {},
        h(".tiles", {}, kept.images.map(image)),
        h(".lines", {}, summary(kept)),
        button(`Keep ${kept.personId}`, propose),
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

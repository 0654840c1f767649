import { base64, call, words } from "../api.js";
import { picker, preview } from "../pictures.js";
import { chosenGallery } from "../place.js";
import { region } from "../regions.js";
import { badge, card, empty, h, heading, soft, svg } from "../ui.js";

const tone = (face) => ({ VERDICT_MATCH: "good", VERDICT_UNKNOWN: "warn" })[face.verdict] ?? "bad";
const ADVICE = {
  VERDICT_POOR_QUALITY: "The face is too small, blurred or dark. Try a closer, sharper picture.",
  VERDICT_UNKNOWN:
    "Nobody reaches the threshold with a clear lead. If this person is enrolled, add more pictures of them.",
};

function boxed(image, faces) {
  if (!image) return empty("This browser cannot show that format, but the server has read it.");
  const { naturalWidth: width, naturalHeight: height } = image;
  const size = Math.max(width, height) / 18;
  return svg(
    "svg",
    {
      class: "photo",
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": "The picture, with a box around each face",
    },
    svg("image", { href: image.src, width, height }),
    faces.map((face, index) => [
      svg("rect", { ...face.box, class: `box ${tone(face)}` }),
      svg(
        "text",
        {
          class: "box-label",
          x: face.box.x + size / 3,
          y: face.box.y + size * 1.1,
          "font-size": size,
          "stroke-width": size / 7,
        },
        String(index + 1),
      ),
    ]),
  );
}

function candidates(face, threshold) {
  const highest = 1.1 * Math.max(threshold, face.candidates[0].score);
  const at = (score) => `${(100 * Math.max(score, 0)) / highest}%`;
  return [
    face.candidates.map(({ personId, score }) =>
      h(
        ".candidate",
        {},
        h("span", {}, personId),
        svg(
          "svg",
          { class: `chart ${personId === face.personId ? "good" : "soft"}`, "aria-hidden": "true" },
          svg("rect", { width: at(score), y: "15%", height: "70%", rx: 3 }),
          svg("line", { x1: at(threshold), x2: at(threshold), y2: "100%" }),
        ),
        h("span", {}, score.toFixed(2)),
      ),
    ),
    soft(`The dashed line is the threshold, ${threshold.toFixed(2)}.`),
  ];
}

const answer = (face, index, threshold) =>
  h(
    ".stack",
    {},
    h(
      ".row",
      {},
      h("h2", {}, `Face ${index + 1}`),
      badge(words(face.verdict, "VERDICT"), tone(face)),
      h("strong", {}, face.personId),
    ),
    face.candidates.length > 0 && candidates(face, threshold),
    ADVICE[face.verdict] && soft(ADVICE[face.verdict]),
  );

export default async function view({ name, signal }) {
  const { gallery, menu, missing } = await chosenGallery("try", name);
  if (missing) return [heading("Try"), card("", missing)];
  const result = region();
  const identify = ([file]) =>
    result.load(async () => {
      const seen = await call("Recognition/Identify", {
        gallery: gallery.name,
        image: await base64(file),
        top: 5,
      });
      const answers = seen.faces.map((face, index) => answer(face, index, seen.threshold));
      return h(
        ".columns",
        {},
        card("", boxed(await preview(file, signal), seen.faces)),
        card(
          "",
          answers.length
            ? answers
            : empty("No face was found. Try a picture that shows one from the front."),
        ),
      );
    });
  return [
    heading("Try", menu),
    card("", picker("Drop a picture here to see who is in it.", identify, signal)),
    result,
  ];
}

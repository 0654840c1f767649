import { button } from "../actions.js";
import { base64, blob, call, png } from "../api.js";
import { picker, preview } from "../pictures.js";
import { region } from "../regions.js";
import { card, count, download, facts, h, heading, percent, put, soft } from "../ui.js";

const HIGHEST_RANK = 80;
const REMEDIES = {
  PICTURE_TOO_LARGE: {
    title: "This picture is too large to compress",
    remedy: "Shrink it to 2,048 pixels a side",
    longest: 2048,
  },
  TRANSPARENT_PICTURE: {
    title: "This picture has transparent parts, which cannot be compressed",
    remedy: "Put it on white",
    longest: 4096,
  },
};
// A slider that is being dragged asks for nothing until it has rested so long.
const REST = 150;

const stem = (file) => file.name.replace(/\.[^.]*$/, "");

async function result(file, request, signal) {
  const { method, rank } = request;
  const small = await call(
    "Compression/Compress",
    { ...request, method: `METHOD_${method}` },
    { signal },
  );
  const restored = await call("Compression/Decompress", { data: small.data }, { signal });
  const [data, name] = [blob(small.data), `${stem(file)}-${method.toLowerCase()}-${rank}`];
  return [
    h("img.photo", { src: png(restored.image), alt: `${method} at rank ${rank}` }),
    facts({
      Size: count(data.size, "byte"),
      PSNR: small.mse ? `${small.psnr.toFixed(1)} dB` : "exact",
      Rank: rank,
      "Of the original": percent(data.size / file.size),
    }),
    h(
      ".row",
      {},
      button("Save compressed", () => download(`${name}.egc`, data)),
      button("Save as PNG", () => download(`${name}.png`, blob(restored.image))),
    ),
  ];
}

const rested = (signal) =>
  new Promise((resolve) => setTimeout(resolve, REST)).then(() => signal.throwIfAborted());

/** `source` is what is compressed: the user's `file`, or a copy that was shrunk or flattened. */
async function comparison(file, source, image, { width, height }, signal) {
  const most = Math.min(width, height, HIGHEST_RANK);
  const shown = h("strong");
  const slider = h("input", {
    type: "range",
    min: 1,
    max: most,
    value: Math.min(10, most),
    "aria-label": "Rank",
    oninput: update,
  });
  const results = { SVD: region(signal), NMF: region(signal) };

  function update() {
    const rank = slider.valueAsNumber;
    put(shown, rank);
    // The server compresses one picture at a time, and the SVD is the quicker.
    let before = Promise.resolve();
    for (const [method, place] of Object.entries(results)) {
      const earlier = before;
      before = place.load(async (turn) => {
        await Promise.all([earlier, rested(turn)]);
        return result(file, { image, method, rank }, turn);
      });
    }
  }

  const original = await preview(source, signal);
  update();
  return [
    h("section.card.pinned", {}, h("label", {}, h("span", {}, "Rank ", shown), slider)),
    h(
      ".columns.three",
      {},
      Object.entries(results).map(([method, place]) => card(method, place)),
      card(
        "Original",
        original.image,
        facts({ Size: count(file.size, "byte"), Pixels: `${width} × ${height}` }),
        source !== file && soft("The size is that of your file. The pixels are its copy's."),
      ),
    ),
  ];
}

export default async function view({ signal }) {
  const stage = region(signal, { reveal: true });

  function refused(file, image, error) {
    const { title, remedy, longest } = REMEDIES[error.reason];
    async function convert() {
      const converted = await call("Compression/Convert", { image, longest }, { signal });
      await open(file, new File([blob(converted.image)], file.name));
    }
    return card(title, h(".row", {}, button(remedy, convert, "primary")));
  }

  const open = (file, source = file) =>
    stage.load(async (turn) => {
      const image = await base64(source);
      try {
        const size = await call("Compression/Compress", { image, rank: 1 }, { signal: turn });
        return await comparison(file, source, image, size, turn);
      } catch (error) {
        if (!(error.reason in REMEDIES)) throw error;
        return refused(file, image, error);
      }
    });

  return [
    heading("Compress"),
    card(
      "",
      picker(
        "Drop a picture here to compare SVD and NMF at any rank.",
        ([file]) => open(file),
        signal,
      ),
    ),
    stage,
  ];
}

import { base64, call, png } from "../api.js";
import { picker, preview } from "../pictures.js";
import { region } from "../regions.js";
import { card, count, empty, facts, h, heading, put } from "../ui.js";

const HIGHEST_RANK = 80;

export default async function view({ signal }) {
  const stage = region();
  // The server compresses one picture at a time, so a moving slider keeps only its last request.
  let queue = Promise.resolve();

  const open = ([file]) =>
    stage.load(async () => {
      const image = await base64(file);
      const { width, height } = await call("Compression/Compress", { image, rank: 1 }, { signal });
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
      const results = { SVD: region(), NMF: region() };

      async function result(method, rank) {
        const small = await call(
          "Compression/Compress",
          { image, rank, method: `METHOD_${method}` },
          { signal },
        );
        const restored = await call("Compression/Decompress", { data: small.data }, { signal });
        const bytes = atob(small.data).length;
        return [
          h("img.photo", { src: png(restored.image), alt: `${method} at rank ${rank}` }),
          facts({
            Size: count(bytes, "byte"),
            PSNR: small.mse ? `${small.psnr.toFixed(1)} dB` : "exact",
            Rank: rank,
            "Of the original": `${Math.round((100 * bytes) / file.size)}%`,
          }),
        ];
      }

      function update() {
        const rank = slider.valueAsNumber;
        put(shown, rank);
        for (const [method, place] of Object.entries(results)) {
          queue = queue.then(
            () => rank === slider.valueAsNumber && place.load(() => result(method, rank)),
          );
        }
      }

      update();
      const original =
        (await preview(file, signal)) ?? empty("This browser cannot show that format.");
      return [
        card("", h("label", {}, h("span", {}, "Rank ", shown), slider)),
        h(
          ".columns.three",
          {},
          card(
            "Original",
            original,
            facts({ Size: count(file.size, "byte"), Pixels: `${width} × ${height}` }),
          ),
          Object.entries(results).map(([method, place]) => card(method, place)),
        ),
      ];
    });

  return [
    heading("Compress"),
    card("", picker("Drop a picture here to compare SVD and NMF at any rank.", open, signal)),
    stage,
  ];
}

import { form, problem } from "../actions.js";
import { call, png, stream, words } from "../api.js";
import { chosenGallery, link } from "../place.js";
import { region } from "../regions.js";
import {
  card,
  choice,
  empty,
  facts,
  field,
  figure,
  h,
  heading,
  percent,
  put,
  soft,
  svg,
} from "../ui.js";

const [WIDTH, HEIGHT] = [480, 170];
const CHOICES = {
  features: ["auto", "pixels", "texture", "neural"],
  method: ["metric", "svd", "nmf"],
};

function bars(values, tone) {
  const [step, highest] = [WIDTH / values.length, Math.max(...values)];
  return svg(
    "g",
    { class: tone },
    values.map((value, index) => {
      const height = ((HEIGHT - 18) * value) / highest;
      return svg("rect", { x: index * step, y: HEIGHT - height, width: step * 0.88, height });
    }),
  );
}

const chart = (label, left, right, ...marks) =>
  svg(
    "svg",
    { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT + 20}`, role: "img", "aria-label": label },
    marks,
    svg("text", { y: HEIGHT + 16 }, left),
    svg("text", { x: WIDTH, y: HEIGHT + 16, "text-anchor": "end" }, right),
  );

function scores({ genuineScores, impostorScores, threshold }) {
  if (!impostorScores.length)
    return empty(
      "Scores are measured once five people are enrolled. Until then, a built-in threshold holds.",
    );
  const every = [...genuineScores, ...impostorScores, threshold];
  const [low, high] = [Math.min(...every), Math.max(...every)];
  const place = (score) => (0.98 * (score - low)) / (high - low) + 0.01;
  const histogram = (values) =>
    Array.from(
      { length: 40 },
      (_, bin) => values.filter((value) => Math.floor(40 * place(value)) === bin).length,
    );
  const x = WIDTH * place(threshold);
  return [
    chart(
      "Scores of strangers and of enrolled people",
      low.toFixed(1),
      high.toFixed(1),
      bars(histogram(impostorScores), "warn"),
      genuineScores.length > 0 && bars(histogram(genuineScores), "good"),
      svg("line", { x1: x, x2: x, y1: 16, y2: HEIGHT }),
      svg(
        "text",
        { x, y: 11, "text-anchor": x > 0.85 * WIDTH ? "end" : "middle" },
        `threshold ${threshold.toFixed(2)}`,
      ),
    ),
    soft(
      h("strong.warn", {}, "Strangers"),
      " and ",
      h("strong.good", {}, "enrolled people"),
      ", both held out of the fit.",
    ),
  ];
}

async function drawing({ name, faces, model }) {
  if (!faces)
    return card(
      "",
      empty(
        "There is nothing to fit yet. ",
        h("a", { href: link("people", name) }, "Enrol someone"),
        " first.",
      ),
    );
  const drawn = await call("Gallery/GetModelPictures", { gallery: name, count: 21 });
  const isNmf = model?.settings.method === "METHOD_NMF";
  return [
    model &&
      card(
        "",
        facts({
          Extractor: model.extractor.split("/").at(-1),
          Method: words(model.settings.method, "METHOD"),
          Rank: model.rank,
          "Relative error": model.relativeError.toFixed(3),
          "Measured false accepts":
            model.expectedFalseAcceptRate == null
              ? "too few people"
              : percent(model.expectedFalseAcceptRate),
          "Expected misses":
            model.expectedMissRate == null ? "not measured" : percent(model.expectedMissRate),
          "Fit time": `${model.seconds.toFixed(2)} s`,
        }),
      ),
    card(
      isNmf ? "Mean face and parts" : "Mean face and eigenfaces",
      h(
        ".tiles.small",
        {},
        figure(png(drawn.mean), "mean"),
        drawn.basis.map((image, index) => figure(png(image), String(index + 1))),
      ),
    ),
    h(
      ".columns",
      {},
      card(
        "Spectrum",
        drawn.spectrum.length
          ? [
              chart(
                "The strength of each basis vector",
                "1",
                String(drawn.spectrum.length),
                bars(drawn.spectrum, "accent"),
              ),
              soft("How much of the data each basis vector carries."),
            ]
          : empty("There is no basis until the faces differ. Enrol more people."),
      ),
      card("Scores", scores(drawn)),
    ),
  ];
}

export default async function view({ name, signal }) {
  const { gallery, menu, missing } = await chosenGallery("model", name);
  if (missing) return [heading("Model"), card("", missing)];
  const [status, pictures] = [h(".stack", { role: "status" }), region()];
  const showProgress = ({ stage, fraction }) =>
    put(
      status,
      soft(`Refit: ${stage}…`),
      h("progress", { value: fraction, "aria-label": "Refit" }),
    );
  let drawnFits;

  // The worker refits by itself, so the view follows the gallery rather than its own Train call.
  async function follow() {
    const { gallery: now } = await call(
      "Gallery/GetGallery",
      { gallery: gallery.name },
      { signal },
    );
    if (now.progress) showProgress(now.progress);
    else
      put(
        status,
        now.fitError &&
          problem({
            message: `The last fit failed: ${now.fitError}. Change the settings and refit`,
          }),
      );
    if (now.fits !== drawnFits) pictures.load(() => drawing(now));
    drawnFits = now.fits;
  }

  async function train({ features, method, rank }) {
    const request = { gallery: gallery.name, settings: { features, method, rank: Number(rank) } };
    for await (const { progress } of stream("Recognition/Train", request, signal))
      if (progress) showProgress(progress);
    await follow();
  }

  await follow();
  const timer = setInterval(() => follow().catch((error) => put(status, problem(error))), 1500);
  signal.addEventListener("abort", () => clearInterval(timer));
  if (signal.aborted) clearInterval(timer);
  const menus = Object.entries(CHOICES).map(([setting, values]) =>
    choice(
      setting === "method" ? "Method" : "Features",
      setting,
      values.map((value) => [`${setting}_${value}`.toUpperCase(), value]),
      gallery.settings[setting],
    ),
  );
  const rank = field("Rank, or 0 to choose it", "rank", {
    type: "number",
    min: 0,
    max: 2000,
    value: gallery.settings.rank,
  });
  return [
    heading("Model", menu),
    pictures,
    card("Refit", form("Refit from scratch", train, h(".columns.fields", {}, menus, rank)), status),
  ];
}

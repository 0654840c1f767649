import { button, problem } from "../actions.js";
import { call, png, words } from "../api.js";
import { chosenGallery, link } from "../place.js";
import { live } from "../regions.js";
import { card, count, empty, facts, figure, h, heading, percent, soft } from "../ui.js";
import { scores, spectrum } from "./model-charts.js";
import { featuresOf, oneIn, refit, setRate } from "./model-settings.js";

const measured = (share, otherwise) => (share == null ? otherwise : percent(share));

/** Figures and pictures come in one reply, so they are always those of one model. */
function drawing(drawn) {
  const { model } = drawn;
  const { method, falseAcceptRate, threshold } = model.settings;
  return [
    card(
      "",
      facts({
        "False accept rate":
          threshold === "THRESHOLD_EQUAL_ERROR" ? "equal to misses" : oneIn(falseAcceptRate),
        "Measured false accepts": measured(model.expectedFalseAcceptRate, "too few people"),
        "Expected misses": measured(model.expectedMissRate, "not measured"),
        Fitted: `${count(model.people, "person", "people")}, ${count(model.faces, "face")}`,
        Features: featuresOf(model.extractor),
        Method: words(method, "METHOD"),
        Rank: model.rank,
        "Relative error": model.relativeError.toFixed(3),
        "Fit time": `${model.seconds.toFixed(2)} s`,
      }),
    ),
    h(".columns", {}, card("Scores", scores(drawn)), card("Spectrum", spectrum(drawn.spectrum))),
    card(
      method === "METHOD_NMF" ? "Mean face and parts" : "Mean face and eigenfaces",
      h(
        ".tiles.small",
        {},
        figure(png(drawn.mean), "mean"),
        drawn.basis.map((image, index) => figure(png(image), String(index + 1))),
      ),
    ),
  ];
}

function status({ progress, fitError, isDue }) {
  if (progress)
    return [
      soft(`Refit: ${progress.stage}…`),
      h("progress", { value: progress.fraction, "aria-label": "Refit" }),
    ];
  if (fitError)
    return problem({ message: `The last fit failed: ${fitError}. Change the settings and refit` });
  return isDue && soft("The gallery has changed since this model was fitted. A refit is due.");
}

export default async function view({ name, signal }) {
  const { gallery: chosen, menu, missing } = await chosenGallery("model", name);
  if (missing) return [heading("Model"), card("", missing)];
  const gallery = chosen.name;
  const current = async (signal) =>
    (await call("Gallery/GetGallery", { gallery }, { signal })).gallery;

  async function fitting(signal) {
    const { progress, fitError, faces, model, revision } = await current(signal);
    return { progress, fitError, isDue: faces > 0 && model?.revision !== revision };
  }

  async function fitted(signal) {
    const { faces, fits, erasurePending } = await current(signal);
    return { isEmpty: !faces, fits, erasurePending };
  }

  async function draw({ isEmpty, erasurePending }) {
    const enrol = h("a", { href: link("people", gallery) }, "Enrol someone");
    if (isEmpty) return card("", empty("There is nothing to fit yet. ", enrol, " first."));
    // A basis can redraw the faces that it was fitted to.
    if (erasurePending) return card("", empty("Someone is being erased. The new model follows."));
    return drawing(await call("Gallery/GetModelPictures", { gallery, count: 21 }, { signal }));
  }

  const [progress, pictures] = [
    live(fitting, status, signal, { every: 700 }),
    live(fitted, draw, signal),
  ];
  const changed = () => progress.refresh();
  return [
    heading("Model", menu),
    h(
      ".row",
      {},
      button("Set false accept rate", () => setRate(gallery, changed)),
      button("Refit", () => refit(gallery, changed)),
    ),
    progress,
    pictures,
  ];
}

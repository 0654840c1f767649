// The dialogs that change a gallery's settings. Saving either one refits it.

import { ask, confirmed } from "../actions.js";
import { all, call, stream } from "../api.js";
import { editing } from "../editing.js";
import { session } from "../session.js";
import { choice, field, h, percent, put, soft } from "../ui.js";

const FEATURES = [
  ["FEATURES_AUTO", "The strongest that the server has"],
  ["FEATURES_NEURAL", "Neural: for photographs and doors"],
  ["FEATURES_TEXTURE", "Texture: for one fixed camera"],
  ["FEATURES_PIXELS", "Pixels: for the thesis"],
];
const METHODS = [
  ["METHOD_METRIC", "SVD under a metric"],
  ["METHOD_SVD", "SVD: eigenfaces"],
  ["METHOD_NMF", "NMF: parts"],
];
const RISING_STRENGTH = ["pixels", "texture", "neural"];
// A rank below the number of people blurs them together, up to about this many.
const AMPLE_RANK = 60;

export const featuresOf = (extractor) => extractor.split("/").at(-1).split("-")[0];
export const oneIn = (rate) => `1 in ${Number((1 / rate).toPrecision(3)).toLocaleString()}`;

/** `save` returns once the server has taken the settings. The view follows the fit from there. */
function settingsOf(name) {
  async function read() {
    const { gallery } = await call("Gallery/GetGallery", { gallery: name });
    return { gallery, values: gallery.settings, version: gallery.version };
  }
  async function write(settings, version) {
    const taken = new AbortController();
    await stream("Recognition/Train", { gallery: name, settings, version }, taken.signal).next();
    taken.abort();
  }
  return editing(read, write);
}

/** Why these settings would recognize fewer people than the gallery's own. */
function harms({ extractor, settings, people }, { features, method, rank }) {
  const strongest = session.own.neuralModels ? "neural" : "texture";
  const next = features === "FEATURES_AUTO" ? strongest : features.split("_")[1].toLowerCase();
  const now = featuresOf(extractor);
  return [
    RISING_STRENGTH.indexOf(next) < RISING_STRENGTH.indexOf(now) &&
      `With ${next} in place of ${now} features, most people may no longer be recognized.`,
    method !== settings.method &&
      settings.method === "METHOD_METRIC" &&
      "That method copes less well with changes of light and pose.",
    rank !== settings.rank &&
      rank > 0 &&
      rank < Math.min(people - 1, AMPLE_RANK) &&
      `A rank of ${rank} is too low to tell ${people.toLocaleString()} people apart.`,
  ].filter(Boolean);
}

/** Does `save`, and first asks about any of the `warnings`. */
async function warned(gallery, warnings, save) {
  if (!(warnings.length && gallery.faces)) return save();
  const doors = (await all("Door/ListDoors", "doors")).filter(
    (door) => door.gallery === gallery.name,
  );
  const reach = doors.length
    ? `It takes effect at once at these doors: ${doors.map((door) => door.name).join(", ")}.`
    : "It takes effect at once for everything that uses this gallery.";
  await confirmed(`Change ${gallery.name} anyway?`, [...warnings, reach], save, "Change it");
}

export async function refit(name, done) {
  const { gallery, values, save } = await settingsOf(name);
  const offered = FEATURES.filter(
    ([kind]) => kind !== "FEATURES_NEURAL" || session.own.neuralModels || kind === values.features,
  );
  async function submit(entered, form) {
    const settings = { ...entered, rank: Number(entered.rank) };
    await stream("Recognition/Train", { gallery: name, settings, validateOnly: true }).next();
    await warned(gallery, harms(gallery, settings), () => save(settings, form));
    done();
  }
  ask(`Refit ${name}`, "Refit from scratch", submit, [
    soft("The present model keeps answering until the new one is ready."),
    choice("Features", "features", offered, values.features),
    choice("Method", "method", METHODS, values.method),
    field("Rank, or 0 to choose it", "rank", {
      type: "number",
      min: 0,
      max: 2000,
      value: values.rank,
    }),
  ]);
}

export async function setRate(name, done) {
  const { gallery, values, save } = await settingsOf(name);
  if (!gallery.faces) throw new Error("Enrol someone first, so that there are misses to weigh");
  const drawn = await call("Gallery/GetModelPictures", { gallery: name, count: 1 });
  const { operatingPoints } = drawn;
  const at = (rate) => operatingPoints.find((point) => point.falseAcceptRate === rate);
  // At equal error, the rate in the settings is not the one in force.
  const present = (values.threshold === "THRESHOLD_EQUAL_ERROR" ? drawn : values).falseAcceptRate;
  const now = at(present) ?? { falseAcceptRate: present };
  const cost = h("p", { role: "status" });

  function show({ expectedMissRate }) {
    const before =
      now.expectedMissRate == null ? "" : `, against ${percent(now.expectedMissRate)} now`;
    put(
      cost,
      expectedMissRate == null
        ? "The cost in misses is measured once five people have several pictures each. A lower rate misses more."
        : `About ${percent(expectedMissRate)} of enrolled people's pictures would be missed${before}. Pictures unlike the enrolled ones miss more often.`,
    );
  }

  async function submit(entered, form) {
    const falseAcceptRate = Number(entered.falseAcceptRate);
    const warnings = [];
    if (falseAcceptRate > now.falseAcceptRate)
      warnings.push(`${oneIn(falseAcceptRate)} strangers may then be taken for someone.`);
    if (at(falseAcceptRate)?.expectedMissRate > now.expectedMissRate + 0.1)
      warnings.push("Many more enrolled people would be turned away.");
    const settings = { falseAcceptRate, threshold: "THRESHOLD_FALSE_ACCEPT_RATE" };
    await warned(gallery, warnings, () => save(settings, form));
    done();
  }

  const rates = [...new Set([...operatingPoints, now].map((point) => point.falseAcceptRate))];
  const options = rates.map((rate) => [rate, `${oneIn(rate)} (${percent(rate)})`]);
  const onchange = (event) => show(at(Number(event.target.value)) ?? now);
  show(now);
  ask(`False accept rate of ${name}`, "Apply", submit, [
    choice(
      "Strangers who may be taken for someone",
      "falseAcceptRate",
      options,
      now.falseAcceptRate,
      onchange,
    ),
    cost,
  ]);
}

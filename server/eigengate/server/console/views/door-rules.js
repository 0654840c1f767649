// The dialogs that create a door and edit its rules.

import { ask, problem } from "../actions.js";
import { call } from "../api.js";
import { editing } from "../editing.js";
import { galleries } from "../place.js";
import { session } from "../session.js";
import { check, choice, field, h, timeZone as here, put } from "../ui.js";
import { holidaysControl, hoursControl } from "./door-hours.js";
import { describeRate } from "./door-words.js";
import { groupPicker } from "./groups.js";

const MODES = [
  ["DOOR_MODE_CARD_AND_FACE", "Card and face"],
  ["DOOR_MODE_FACE_ONLY", "Face only: a mask can pass"],
];
const OFFLINE = [
  ["OFFLINE_RULE_STAY_SHUT", "Stay shut"],
  ["OFFLINE_RULE_PASS_CARDS", "Pass cards to the panel, with no face"],
];
const LIMITS = {
  cardFailures: "Failures that lock a card out",
  doorFailures: "Failures that raise an alarm",
  lockoutSeconds: "Seconds of lockout",
};
const LIMIT = { type: "number", min: 1, max: 2 ** 31 - 1, required: true };
const RATES = [0, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6];
const NEW = {
  groups: [],
  windows: [],
  holidays: [],
  timeZone: "",
  falseAcceptRate: 0,
  cardFailures: 5,
  doorFailures: 20,
  lockoutSeconds: 60,
};

function livenessRules() {
  const has = session.own.livenessModel;
  return [
    ["LIVENESS_RULE_AUTO", has ? "Yes" : "Yes, but the server lacks the model"],
    ["LIVENESS_RULE_REQUIRED", has ? "Always" : "Always: no face passes without the model"],
    ["LIVENESS_RULE_OFF", "Never: a photograph can pass"],
  ];
}

/** The `controls` for some rules, and `read(values)`, which gives the rules that they now show. */
function rulesForm(rules) {
  const zone = rules.timeZone || here;
  const zones = [...new Set([...Intl.supportedValuesOf("timeZone"), "UTC", zone])].sort();
  const rates = [...new Set([...RATES, rules.falseAcceptRate])];
  const groups = groupPicker(rules.groups, { warnsOfEmpty: true });
  const [hours, holidays] = [hoursControl(rules.windows), holidaysControl(rules.holidays)];
  const trouble = h(".stack");
  groups.append(trouble);

  async function offerGroups(gallery) {
    try {
      await groups.use(gallery);
      put(trouble);
    } catch (error) {
      put(trouble, problem(error));
    }
  }

  function read({ mode, liveness, offline, timeZone, falseAcceptRate, ...values }) {
    const [windows, days, everyone] = [hours.values(), holidays.values(), "everyone" in values];
    if (windows.some((window) => !window.days.length))
      throw new Error("Tick at least one day in each row of “Hours”, or remove the row");
    const needsZone = windows.length || days.length || timeZone !== zone;
    return {
      mode,
      liveness,
      offline,
      everyone,
      groups: everyone ? [] : groups.values(),
      windows,
      holidays: days,
      timeZone: needsZone ? timeZone : rules.timeZone,
      falseAcceptRate: Number(falseAcceptRate),
      ...Object.fromEntries(Object.keys(LIMITS).map((name) => [name, Number(values[name])])),
    };
  }

  const controls = [
    h(
      ".columns.fields",
      {},
      choice("Asks for", "mode", MODES, rules.mode),
      choice("Checks that a face is live", "liveness", livenessRules(), rules.liveness),
      choice("When the server is out of reach", "offline", OFFLINE, rules.offline),
    ),
    check("Admit everyone in the gallery, instead of groups", "everyone", rules.everyone),
    groups,
    hours,
    holidays,
    h(
      ".columns.fields",
      {},
      choice(
        "Time zone",
        "timeZone",
        zones.map((name) => [name, name.replaceAll("_", " ")]),
        zone,
      ),
      choice(
        "False accept rate",
        "falseAcceptRate",
        rates.map((rate) => [rate, describeRate(rate)]),
        rules.falseAcceptRate,
      ),
      Object.entries(LIMITS).map(([name, label]) =>
        field(label, name, { ...LIMIT, value: rules[name] }),
      ),
    ),
  ];
  return { controls, read, offerGroups };
}

export async function createDoor(changed) {
  const names = (await galleries()).map(({ name }) => [name, name]);
  if (!names.length) throw new Error("A door needs a gallery. Create one in Galleries first");
  const { controls, read, offerGroups } = rulesForm(NEW);
  await offerGroups(names[0][0]);

  async function create({ door, gallery, ...values }) {
    await call("Door/CreateDoor", { door, gallery, rules: read(values) });
    await changed();
  }

  return ask("New door", "Create", create, [
    h(
      ".columns.fields",
      {},
      field("Name", "door", { required: true }),
      choice("Gallery", "gallery", names, null, (event) => offerGroups(event.target.value)),
    ),
    controls,
  ]);
}

export async function editDoor(name, changed) {
  const { values, gallery, save } = await editing(
    async () => {
      const { rules, version, gallery } = (await call("Door/GetDoor", { door: name })).door;
      return { values: { ...rules, groups: rules.groups.toSorted() }, version, gallery };
    },
    (rules, version) => {
      const updateMask = Object.keys(rules).join(",");
      // Even an empty update would end a lockout.
      return updateMask && call("Door/UpdateDoor", { door: name, rules, updateMask, version });
    },
  );
  const { controls, read, offerGroups } = rulesForm(values);
  await offerGroups(gallery);
  const submit = async (entered, form) => save(read(entered), form).then(changed);
  return ask(`Rules of ${name}`, "Save", submit, controls);
}

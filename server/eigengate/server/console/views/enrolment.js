// The Enrol card: choose who, choose pictures, and send them together.

import { acting, ask, button } from "../actions.js";
import { call } from "../api.js";
import { picker } from "../pictures.js";
import { region } from "../regions.js";
import { card, count, field, h, put, soft } from "../ui.js";
import { discard, draftOf, follow, sendDraft, stage } from "./batches.js";
import { nameOf, portrait } from "./faces.js";
import { outcomes } from "./refusals.js";

const SUGGESTIONS = 5;

const brief = (gallery, person) => [
  person.faces ? portrait(gallery, person.personId) : h(".portrait"),
  h(
    ".grow",
    {},
    h("strong", {}, nameOf(person)),
    soft(`${person.personId} · ${count(person.faces, "picture")}`),
  ),
];

async function newPerson(gallery, text, choose) {
  const create = (values) => call("Gallery/CreatePerson", { gallery, ...values });
  const isId = /\d/.test(text);
  const { person } = await ask("New person", "Create", create, [
    field("Name", "displayName", { value: isId ? "" : text }),
    field("Id, such as a staff number", "personId", { value: isId ? text : "", required: true }),
  ]);
  if (person) choose(person);
}

/** A search that hands `choose` someone who exists, or who was created on purpose. */
function finder(gallery, choose, signal) {
  const found = region(signal);
  const suggestion = (person) =>
    acting(h("button.brief", { type: "button" }, brief(gallery, person)), () => choose(person));

  async function suggest(signal) {
    const search = input.value.trim();
    if (!search) return [];
    const request = { gallery, search, pageSize: SUGGESTIONS };
    const { people, nextPageToken } = await call("Gallery/ListPeople", request, { signal });
    return [
      people.map(suggestion),
      !people.length && soft("Nobody matches. Try fewer letters, or choose New person."),
      nextPageToken && soft("There are more. Keep typing."),
    ];
  }

  const input = h("input", {
    placeholder: "Name, id or card",
    "aria-label": "Who is it?",
    autocomplete: "off",
    oninput: () => found.load(suggest),
  });
  const create = button("New person", () => newPerson(gallery, input.value.trim(), choose));
  return [h("label", {}, "Who is it?", h(".joined", {}, input, create)), found];
}

export default function enrolment(gallery, signal) {
  const [who, chosen] = [h(".stack"), h(".tiles.small")];
  const results = outcomes(gallery, signal);
  let person;

  function choose(someone) {
    person = someone;
    const change = button("Change", () => choose(null).querySelector("input").focus());
    put(
      who,
      person ? h(".brief", {}, brief(gallery, person), change) : finder(gallery, choose, signal),
    );
    draw();
    if (person) (draftOf(gallery) ? go : drop.querySelector("button")).focus();
    return who;
  }

  function submit() {
    if (!person) {
      who.querySelector("input").focus();
      throw new Error("Choose who is in these pictures, or choose New person");
    }
    sendDraft(gallery, person);
    choose(null).querySelector("input").focus({ preventScroll: true });
    results.firstChild.scrollIntoView({ block: "nearest" });
  }

  function draw() {
    const draft = draftOf(gallery);
    const pictures = draft?.pictures ?? [];
    const tile = (picture) =>
      h(
        ".face",
        {},
        h("img", { src: picture.shown?.image.src, alt: "" }),
        h("span.soft", {}, picture.file.name),
        button("Remove", () => discard(draft, [picture])),
      );
    put(chosen, pictures.map(tile));
    put(go, `Enrol ${count(pictures.length, "picture")}`, person && ` for ${nameOf(person)}`);
    waiting.hidden = !draft;
  }

  const go = button("Enrol", submit, "primary");
  const waiting = h(".stack.waiting", { "data-key": "chosen" }, chosen, h(".row", {}, go));
  const prompt = "Drop three to five pictures of one person here.";
  const drop = picker(prompt, (files) => stage(gallery, files), signal, { multiple: true });
  follow(draw, signal);
  return card("Enrol", h(".columns.enrol", {}, choose(null), drop), waiting, results);
}

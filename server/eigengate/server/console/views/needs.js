// Counts of the people who need attention, each of which filters the list.

import { button } from "../actions.js";
import { call } from "../api.js";
import { live } from "../regions.js";
import { h, soft } from "../ui.js";

const NEEDS = {
  NEED_NO_PICTURE: "No picture",
  NEED_POOR_PICTURE: "Poor picture",
  NEED_PICTURES_DISAGREE: "Pictures disagree",
  NEED_NO_CONSENT: "No consent",
  NEED_AWAITING_APPROVAL: "Awaiting approval",
  NEED_ENDING_SOON: "Ending soon",
};
// The server judges each person, so a page that is left open must not ask about millions.
const [PAGE, MOST_PAGES] = [1000, 20];

/** Its `people()` are those with the chosen need, or null. `changed` is called when they may differ. */
export function needs(gallery, changed, signal) {
  let [needy, chosen] = [[], null];
  const having = (need) => needy.filter((x) => x.needs.includes(need)).map((x) => x.person);

  async function read(signal) {
    let [people, pageToken, pages] = [[], "", 0];
    do {
      const request = { gallery, pageSize: PAGE, pageToken };
      const page = await call("Gallery/ListNeeds", request, { signal });
      [people, pageToken] = [people.concat(page.people), page.nextPageToken];
    } while (pageToken && ++pages < MOST_PAGES);
    return { people, isPartial: Boolean(pageToken) };
  }

  function tab(need, text) {
    const control = button(text, () => {
      chosen = need;
      for (const each of control.parentElement.children) each.ariaPressed = each === control;
      changed({ restart: true });
    });
    control.ariaPressed = need === chosen;
    return control;
  }

  function draw({ people, isPartial }) {
    needy = people;
    if (chosen) changed({ restart: false });
    const tabs = Object.entries(NEEDS).map(([need, text]) => {
      const { length } = having(need);
      return (length > 0 || need === chosen) && tab(need, `${text} (${length.toLocaleString()})`);
    });
    return [
      tabs.some(Boolean) && h(".row.tabs", { "data-key": "needs" }, tab(null, "Everyone"), tabs),
      isPartial && soft(`Only the first ${(PAGE * MOST_PAGES).toLocaleString()} were checked.`),
    ];
  }

  const element = live(read, draw, signal, { every: 30_000, waiting: null });
  element.people = () => chosen && having(chosen);
  return element;
}

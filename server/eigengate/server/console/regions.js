// Parts of a page that show what the server says, and own up when that may no longer be true.

import { button, problem } from "./actions.js";
import { h, put, soft } from "./ui.js";

const PATIENCE = 5000;

/**
 * A place for the result of something that the user did. `load(build)` gives `build` a signal,
 * which aborts when a later `load` takes over. Until its result is there, the old one is dimmed.
 */
export function region(signal, { reveal = false } = {}) {
  const element = h(".stack", { "aria-live": "polite" });
  let latest;
  element.load = async (build) => {
    latest?.abort();
    latest = new AbortController();
    const turn = AbortSignal.any([signal, latest.signal]);
    element.classList.add("stale");
    if (!element.firstChild) put(element, soft("Loading…"));
    const content = await build(turn).catch((error) => problem(error, () => element.load(build)));
    if (turn.aborted) return;
    put(element, content).classList.remove("stale");
    if (reveal) element.scrollIntoView({ block: "nearest" });
  };
  return element;
}

const outOfDate = (error, drawn) => [
  problem(error),
  drawn && soft("What is shown may be out of date."),
];

/**
 * A place that follows the server. It calls `read(signal)` every few seconds and on `refresh()`,
 * and `draw` whenever the answer differs. If the server fails or is silent, it says so above what
 * it last drew, which is dimmed, as it is during a slow `draw`. `ready` resolves after the first attempt, and each fires "checked" with its error.
 */
export function live(read, draw, signal, options = {}) {
  const { every = 2000, waiting = soft("Loading…"), complain = outOfDate } = options;
  const [trouble, content] = [h(".stack"), h(".stack", {}, waiting)];
  const element = h(".stack", {}, trouble, content);
  let [drawn, timer, turns] = [undefined, undefined, 0];

  function report(error) {
    content.classList.toggle("stale", Boolean(error));
    const notice = error && complain(error, drawn);
    if (!error || error.message !== trouble.dataset.message) put(trouble, notice);
    trouble.dataset.message = error?.message ?? "";
    element.dispatchEvent(new CustomEvent("checked", { detail: error }));
  }

  element.refresh = async () => {
    const turn = ++turns;
    const isLatest = () => turn === turns && !signal.aborted;
    clearTimeout(timer);
    const slow = { message: "The server has not answered for a while" };
    const silent = setTimeout(() => isLatest() && report(slow), PATIENCE);
    try {
      const data = await read(AbortSignal.any([signal, AbortSignal.timeout(6 * PATIENCE)]));
      clearTimeout(silent);
      const text = JSON.stringify(data);
      if (isLatest() && text !== drawn) content.classList.add("stale");
      const fresh = isLatest() && text !== drawn && (await draw(data));
      if (!isLatest()) return;
      if (text !== drawn) put(content, fresh);
      drawn = text;
      report(null);
    } catch (error) {
      clearTimeout(silent);
      if (isLatest()) report(error);
    }
    if (isLatest()) timer = setTimeout(element.refresh, every);
  };
  element.ready = element.refresh();
  return element;
}

/**
 * A `live` list, one page at a time. `read(pageToken, signal)` gives a reply with the entries in
 * `field`, and `draw` gets those. `restart()` goes back to the first page.
 */
export function paged(read, field, draw, signal, { turns = ["Previous", "Next"], every } = {}) {
  let tokens = [""];

  async function page(signal) {
    const asked = tokens;
    const reply = await read(asked.at(-1), signal);
    if (reply[field].length || asked.length === 1 || asked !== tokens)
      return { entries: reply[field], next: reply.nextPageToken, tokens: asked };
    // Whatever this page held has been deleted.
    tokens = asked.slice(0, -1);
    return page(signal);
  }

  async function turn(to) {
    tokens = to;
    await element.refresh();
    if (element.getBoundingClientRect().top < 0) element.scrollIntoView();
  }

  const drawPage = async ({ entries, next, tokens }) => [
    await draw(entries),
    (next || tokens.length > 1) &&
      h(
        ".row",
        { "data-key": `pages of ${field}` },
        tokens.length > 1 && button(turns[0], () => turn(tokens.slice(0, -1))),
        next && button(turns[1], () => turn([...tokens, next])),
      ),
  ];
  const element = live(page, drawPage, signal, { every });
  element.restart = () => {
    tokens = [""];
    return element.refresh();
  };
  return element;
}

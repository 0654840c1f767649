// Shows the view that the fragment names. A view is an async function that returns its elements.

import { call, session } from "./api.js";
import { link, refresh } from "./place.js";
import { button, h, problem, put, soft } from "./ui.js";
import compress from "./views/compress.js";
import doors from "./views/doors.js";
import galleries from "./views/galleries.js";
import keys from "./views/keys.js";
import model from "./views/model.js";
import people from "./views/people.js";
import signIn from "./views/sign-in.js";
import tryIt from "./views/try.js";

const views = new Map(
  Object.entries({ galleries, people, try: tryIt, model, compress, doors, keys }),
);
const main = document.querySelector("main");
const capital = (name) => name[0].toUpperCase() + name.slice(1);
let visit = new AbortController();

function signOut() {
  session.key = null;
  refresh();
}

async function redeem(code) {
  history.replaceState(null, "", link("galleries"));
  try {
    session.key = (await call("Key/SignIn", {}, { key: code })).secret;
  } catch {
    return "That link has been used or has expired. Sign in with a key, or restart the server for a new link.";
  }
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  for (const open of document.querySelectorAll("dialog")) open.close();
  put(main, soft("Loading…"));
  const notice = location.hash.startsWith("#code=") && (await redeem(location.hash.slice(6)));
  const [, wanted, name] = location.hash.split("/");
  const view = views.has(wanted) ? wanted : "galleries";
  const tabs = [...views.keys()].map((each) =>
    h("a", { href: link(each), "aria-current": each === view && "page" }, capital(each)),
  );
  put(document.querySelector("nav"), session.key && [tabs, button("Sign out", signOut)]);
  document.title = `${session.key ? capital(view) : "Sign in"} · Eigengate`;
  let content;
  try {
    content = session.key
      ? await views.get(view)({ name: name && decodeURIComponent(name), signal })
      : signIn(notice);
  } catch (error) {
    content = problem(error, refresh);
  }
  if (signal.aborted) return;
  put(main, content);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

addEventListener("hashchange", show);
show();

// Shows the view that the fragment names. A view is an async function that returns its elements.

import { button, confirm, problem } from "./actions.js";
import { call } from "./api.js";
import * as incidents from "./incidents.js";
import * as operator from "./operator.js";
import { link, place, refresh } from "./place.js";
import { can, session } from "./session.js";
import { card, empty, h, put, soft } from "./ui.js";
import { allFinished } from "./views/batches.js";
import compress from "./views/compress.js";
import doors from "./views/doors.js";
import events from "./views/events.js";
import galleries from "./views/galleries.js";
import keys from "./views/keys.js";
import model from "./views/model.js";
import people from "./views/people.js";
import signIn from "./views/sign-in.js";
import tryIt from "./views/try.js";
import webhooks from "./views/webhooks.js";

// Each view, and the call without which it is of no use.
const VIEWS = [
  ["galleries", galleries, "Gallery/ListGalleries"],
  ["people", people, "Gallery/ListPeople"],
  ["try", tryIt, "Recognition/Identify"],
  ["doors", doors, "Door/ListDoors"],
  ["events", events, "Audit/ListEvents"],
  ["keys", keys, "Key/ListKeys"],
  ["webhooks", webhooks, "Webhook/ListWebhooks"],
];
const ADVANCED = [
  ["model", model, "Gallery/GetModelPictures"],
  ["compress", compress, "Compression/Compress"],
];
const KEY_CHECK = 5000;
const [main, nav] = ["main", "nav"].map((tag) => document.querySelector(tag));
const capital = (name) => name[0].toUpperCase() + name.slice(1);
let visit = new AbortController();

async function signOut() {
  const { keyId } = session.own?.key ?? {};
  const revoked = session.isFromLink ? call("Key/RevokeKey", { keyId }) : call("Key/SignOut");
  const warning = session.isFromLink
    ? "The link's key could not be revoked, and works until it expires. Revoke it in Keys."
    : null;
  session.end(
    await revoked.then(
      () => null,
      () => warning,
    ),
  );
}

function askToSignOut() {
  const loss = "Some pictures are not enrolled yet. Signing out discards them.";
  return allFinished() ? signOut() : confirm("Sign out?", loss, signOut, "Discard and sign out");
}

async function redeem(code) {
  history.replaceState(null, "", link("galleries"));
  try {
    session.begin((await call("Key/SignIn", {}, { key: code })).secret, true);
  } catch {
    session.notice =
      "That link has been used or has expired. Sign in with a key, or restart the server for a new link.";
  }
}

const noModels = () =>
  h(
    ".notice.warn",
    { role: "note" },
    "This server has no neural models, so it recognizes only people who face a fixed camera, and few ordinary photographs. To get them, run ",
    h("code", {}, "eigengate models pull"),
    " there and restart it.",
  );

async function signedIn(signal) {
  session.own ??= await call("Key/GetOwnKey", {}, { signal });
  const { wanted, ...where } = place();
  const [daily, advanced] = [VIEWS, ADVANCED].map((views) => views.filter(([, , rpc]) => can(rpc)));
  const open = [...daily, ...advanced];
  const [shown = "", view] = open.find(([each]) => each === wanted) ?? open[0] ?? [];
  const tab = ([each]) =>
    h("a", { href: link(each), "aria-current": each === shown && "page" }, capital(each));
  const apart = h(".apart", { role: "group", "aria-label": "Advanced" }, advanced.map(tab));
  const leave = button("Sign out", askToSignOut);
  leave.title = session.own.key.name;
  put(nav, daily.map(tab), apart, leave);
  incidents.follow(view ? `${capital(shown)} · Eigengate` : "Eigengate");
  if (!view)
    return card("", empty("This key is for a door's reader. Sign out, and sign in with another."));
  return [!session.own.neuralModels && noModels(), await view({ ...where, signal })];
}

async function signedOut() {
  put(nav);
  incidents.follow("Sign in · Eigengate");
  return signIn(session.notice, await operator.isOffered());
}

async function show() {
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  for (const open of document.querySelectorAll("dialog")) open.close();
  put(main, soft("Loading…"));
  if (location.hash.startsWith("#code=")) await redeem(location.hash.slice(6));
  await operator.finish();
  await operator.renew();
  const content = session.key
    ? await signedIn(signal).catch((error) => problem(error, refresh))
    : await signedOut();
  if (signal.aborted) return;
  put(main, content);
  (main.querySelector("[autofocus]") ?? main).focus({ preventScroll: true });
}

// A page that makes no calls must not outlast its key. `call` ends the session if it is rejected.
setInterval(() => session.key && call("Key/GetOwnKey").catch(() => {}), KEY_CHECK);
setInterval(operator.renew, 500);
main.before(incidents.banner);
addEventListener("hashchange", show);
show();

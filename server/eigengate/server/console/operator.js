// Signing in through the server's OpenID provider, and keeping that session alive.

import { ApiError, unreachable } from "./api.js";
import { session } from "./session.js";

async function step(name, request = {}) {
  const reply = await fetch(`oidc/${name}`, {
    method: "POST",
    body: JSON.stringify(request),
  }).catch(() => Promise.reject(unreachable()));
  const body = await reply.json().catch(() => ({ message: reply.statusText }));
  if (!reply.ok) throw new ApiError(body);
  return body;
}

export const isOffered = () =>
  fetch("oidc")
    .then((reply) => reply.json())
    .then(
      ({ offered }) => offered,
      () => false,
    );

export async function begin() {
  const { url, ticket } = await step("begin");
  sessionStorage.setItem("signing in", JSON.stringify({ ticket, place: location.hash }));
  location.assign(url);
}

function keep({ ticket, seconds }) {
  const due = Date.now() + (1000 * seconds) / 3;
  if (ticket) sessionStorage.setItem("renewal", JSON.stringify({ ticket, due }));
}

/** Takes the provider's answer from the address, if it is there. */
export async function finish() {
  const { code, state, error, error_description } = Object.fromEntries(
    new URLSearchParams(location.search),
  );
  if (!(code || error)) return;
  const { ticket, place = "" } = JSON.parse(sessionStorage.getItem("signing in") ?? "{}");
  sessionStorage.removeItem("signing in");
  history.replaceState(null, "", location.pathname + place);
  try {
    if (!ticket) throw new Error("That sign-in was not begun in this tab");
    if (error) throw new Error(`The provider refused: ${error_description ?? error}`);
    const reply = await step("finish", { ticket, code, state: state ?? "" });
    session.begin(reply.secret);
    keep(reply);
  } catch (failure) {
    session.notice = failure.message;
  }
}

let renewing = null;

/** Renews the session if that is due. While the provider is away, it runs on until it expires. */
export function renew() {
  const { ticket, due } = JSON.parse(sessionStorage.getItem("renewal") ?? "{}");
  if (!ticket || Date.now() < due) return;
  const key = session.key;
  renewing ??= step("renew", { ticket })
    .then((reply) => key === session.key && keep(reply))
    .catch(
      ({ code, message }) => code !== "unavailable" && key === session.key && session.end(message),
    )
    .finally(() => {
      renewing = null;
    });
  return renewing;
}

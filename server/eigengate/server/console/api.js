// The public API over Connect. The key is sent only as a header.

import { fullName, session } from "./session.js";

export class ApiError extends Error {
  constructor({ code = "unknown", message = "The server gave no reason.", details = [] }) {
    super(message);
    Object.assign(this, { code, reason: details[0]?.debug?.reason });
  }
}

export const unreachable = () =>
  new ApiError({
    code: "unavailable",
    message: "Cannot reach the server. Check that it is running.",
  });

/** The error that the server sent. One that rejects this tab's key ends the session. */
function refusal(error, key) {
  if (error.code === "unauthenticated" && key === session.key)
    session.end(
      session.own?.key.operator
        ? "Your session has ended. Sign in again."
        : "Your key has expired or was revoked. Sign in with another one.",
    );
  return new ApiError(error);
}

async function post(rpc, type, body, { signal, key }) {
  const headers = { authorization: `Bearer ${key}`, "content-type": type };
  const reply = await fetch(fullName(rpc), { method: "POST", headers, body, signal }).catch(
    (error) => Promise.reject(error.name === "AbortError" ? error : unreachable()),
  );
  if (reply.ok) return reply;
  throw refusal(await reply.json().catch(() => ({ message: reply.statusText })), key);
}

/** Calls an RPC such as "Gallery/GetGallery". */
export async function call(rpc, request = {}, { signal, key = session.key } = {}) {
  return (await post(rpc, "application/json", JSON.stringify(request), { signal, key })).json();
}

/** Every entry of a paged list. */
export async function all(rpc, field, request = {}, options = {}) {
  const entries = [];
  let pageToken = "";
  do {
    const page = await call(rpc, { ...request, pageSize: 1000, pageToken }, options);
    entries.push(...page[field]);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return entries;
}

/** The messages of a stream. Each travels behind a byte of flags and a four-byte length. */
export async function* stream(rpc, request, signal) {
  const key = session.key;
  const json = new TextEncoder().encode(JSON.stringify(request));
  const header = new DataView(new ArrayBuffer(5));
  header.setUint32(1, json.length);
  const body = new Blob([header, json]);
  const reply = await post(rpc, "application/connect+json", body, { key, signal });
  const reader = reply.body.getReader();
  let bytes = new Uint8Array();
  for (;;) {
    const end = bytes.length < 5 ? 5 : 5 + new DataView(bytes.buffer).getUint32(1);
    if (bytes.length < end) {
      const { done, value } = await reader.read();
      if (done) throw unreachable();
      bytes = new Uint8Array([...bytes, ...value]);
      continue;
    }
    const message = JSON.parse(new TextDecoder().decode(bytes.subarray(5, end)));
    if (bytes[0] & 2) {
      if (message.error) throw refusal(message.error, key);
      return;
    }
    bytes = bytes.slice(end);
    yield message;
  }
}

/** A file as the API's JSON takes it. */
export function base64(file) {
  if (file.size > 32 << 20) throw new Error("The file is over 32 MiB. Choose a smaller one.");
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result.split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** The bytes in a reply, as a file's content. */
export const blob = (bytes, type) =>
  new Blob([Uint8Array.from(atob(bytes), (character) => character.charCodeAt(0))], { type });

export const png = (bytes) => `data:image/png;base64,${bytes}`;

/** "DOOR_MODE_FACE_ONLY" without "DOOR_MODE" is "face only". */
export const words = (value, prefix) =>
  value
    .slice(prefix.length + 1)
    .toLowerCase()
    .replaceAll("_", " ");

/** The reverse of `words`. */
export const constant = (text, prefix) => `${prefix}_${text.toUpperCase().replaceAll(" ", "_")}`;

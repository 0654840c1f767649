// The public API over Connect. The key lives in this tab alone, and is sent only as a header.

export class ApiError extends Error {
  constructor({ code = "unknown", message = "The server gave no reason." }) {
    super(message);
    this.code = code;
  }
}

export const session = {
  get key() {
    return sessionStorage.getItem("key");
  },
  set key(key) {
    key ? sessionStorage.setItem("key", key) : sessionStorage.removeItem("key");
  },
};

async function post(path, type, body, { signal, key = session.key } = {}) {
  const [service, method] = path.split("/");
  const headers = { authorization: `Bearer ${key}`, "content-type": type };
  let reply;
  try {
    reply = await fetch(`eigengate.v1.${service}Service/${method}`, {
      method: "POST",
      headers,
      body,
      signal,
    });
  } catch (error) {
    if (signal?.aborted) throw error;
    throw new ApiError({
      code: "unavailable",
      message: "Cannot reach the server. Check that it is running.",
    });
  }
  if (reply.status === 401 && key === session.key) {
    session.key = null;
    dispatchEvent(new HashChangeEvent("hashchange"));
  }
  if (!reply.ok)
    throw new ApiError(await reply.json().catch(() => ({ message: reply.statusText })));
  return reply;
}

/** Calls an RPC such as "Gallery/GetGallery". */
export async function call(path, request = {}, options = {}) {
  return (await post(path, "application/json", JSON.stringify(request), options)).json();
}

/** Every entry of a paged list. */
export async function all(path, field, request = {}) {
  const entries = [];
  let pageToken = "";
  do {
    const page = await call(path, { ...request, pageSize: 1000, pageToken });
    entries.push(...page[field]);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return entries;
}

/** The messages of a stream. Each travels behind a byte of flags and a four-byte length. */
export async function* stream(path, request, signal) {
  const json = new TextEncoder().encode(JSON.stringify(request));
  const header = new DataView(new ArrayBuffer(5));
  header.setUint32(1, json.length);
  const reply = await post(path, "application/connect+json", new Blob([header, json]), { signal });
  const reader = reply.body.getReader();
  let bytes = new Uint8Array();
  for (;;) {
    const end = bytes.length < 5 ? 5 : 5 + new DataView(bytes.buffer).getUint32(1);
    if (bytes.length < end) {
      const { done, value } = await reader.read();
      if (done) throw new ApiError({ code: "unavailable", message: "The connection was lost." });
      bytes = new Uint8Array([...bytes, ...value]);
      continue;
    }
    const message = JSON.parse(new TextDecoder().decode(bytes.subarray(5, end)));
    if (bytes[0] & 2) {
      if (message.error) throw new ApiError(message.error);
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

export const png = (bytes) => `data:image/png;base64,${bytes}`;

/** "DOOR_MODE_FACE_ONLY" without "DOOR_MODE" is "face only". */
export const words = (value, prefix) =>
  value
    .slice(prefix.length + 1)
    .toLowerCase()
    .replaceAll("_", " ");

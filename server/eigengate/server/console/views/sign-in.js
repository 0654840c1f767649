import { button, form, problem } from "../actions.js";
import { call } from "../api.js";
import { begin } from "../operator.js";
import { refresh } from "../place.js";
import { session } from "../session.js";
import { field, h, soft } from "../ui.js";

export default function signIn(notice, hasProvider) {
  async function submit(values) {
    const key = values.key.trim();
    await call("Key/GetOwnKey", {}, { key }).catch((error) => {
      throw error.code === "unauthenticated"
        ? new Error("This server does not know that key, or it was revoked")
        : error;
    });
    session.begin(key);
    refresh();
  }
  return h(
    "section.card.narrow",
    {},
    h("h1", {}, "Sign in"),
    notice && problem({ message: notice }),
    hasProvider && button("Sign in with your organization", begin, "primary"),
    form(
      "Sign in",
      submit,
      field("API key", "key", {
        type: "password",
        required: true,
        autofocus: !hasProvider,
        pattern: "[ -~]+",
      }),
      { tone: hasProvider ? "" : "primary" },
    ),
    soft(
      "The first admin key is ",
      h("code", {}, "EIGENGATE_API_KEY"),
      ", or the file ",
      h("code", {}, "admin.key"),
      " in the server's data folder. It is kept in this tab only.",
    ),
  );
}

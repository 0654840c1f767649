// Errors in the words of the screen. The server's own are written for programmers.

const BY_REASON = {
  SCOPE_MISSING: "Your key does not allow this. Sign in with one that does",
  OVERLOADED: "The server is busy. Try again in a moment",
  EXTRACTOR_MISSING:
    "This server lacks a neural model that is needed here. Ask whoever runs it to install the models",
  INTERNAL: "Something went wrong in the server. Its log has the cause",
  GALLERY_NOT_FOUND: "This gallery no longer exists",
  PERSON_NOT_FOUND: "This person is no longer in the gallery",
  DOOR_NOT_FOUND: "This door no longer exists",
  FACE_NOT_FOUND: "This picture is no longer in the gallery",
};

/** The text of a control's label, without any hint after a comma. */
export const labelOf = (control) =>
  (control?.ariaLabel ?? control?.closest?.("label")?.textContent)?.split(",")[0];

/** A sentence for an error. A field of the API becomes the label of its control in `form`. */
export function explain(error, form) {
  const labelled = (name) => {
    const control = form?.elements[name.replace(/_(.)/g, (_, next) => next.toUpperCase())];
    return labelOf(control) ? `“${labelOf(control)}”` : name.replaceAll("_", " ");
  };
  // What stands in quotes is the user's own text.
  const text = (BY_REASON[error.reason] ?? error.message).replace(
    /'[^']*'|"[^"]*"|“[^”]*”|\b[a-z]+(?:_[a-z]+)+\b/g,
    (found) => (/^[a-z]/.test(found) && error.reason ? labelled(found) : found),
  );
  return `${text.replace(/^./, (first) => first.toUpperCase()).replace(/\.$/, "")}.`;
}

// Keeps the keyboard's place when the element that had it is drawn anew.

const CONTROLS = "a[href], button, input:not([hidden]), select, summary, textarea";
const scopeOf = (element) => element.closest("[data-key], dialog, main");

/**
 * Returns a function that gives the focus back to where it is now, if it has been lost.
 * A control is known by its place within the nearest element that has a `data-key`.
 */
export function keepFocus() {
  const control = document.activeElement;
  const scope = control && scopeOf(control);
  if (!scope) return () => {};
  const place = [...scope.querySelectorAll(CONTROLS)].indexOf(control);
  const around = [];
  for (let element = control; element; element = element.parentElement) around.push(element);

  return () => {
    if (control.isConnected || ![null, document.body].includes(document.activeElement)) return;
    const survivor = around.find((element) => element.isConnected);
    const twin = scope.isConnected
      ? scope
      : [...survivor.querySelectorAll("[data-key]")].find(
          (x) => x.dataset.key === scope.dataset.key,
        );
    const controls = twin?.querySelectorAll(CONTROLS) ?? [];
    const target =
      (place < 0 ? twin : controls[Math.min(place, controls.length - 1)]) ??
      survivor.querySelector(CONTROLS) ??
      survivor.closest("dialog, main");
    target?.focus({ preventScroll: true });
  };
}

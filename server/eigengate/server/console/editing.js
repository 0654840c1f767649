// Saving a form while other people may be editing the same thing.

import { labelOf } from "./messages.js";

const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/**
 * Reads a record afresh for a form, and gives its `values` and a `save(values, form)`.
 *
 * `read()` gives `{ values, version }`, and `write(changes, version)` sends the values that were
 * edited. If someone else has saved meanwhile, both changes are kept. Where both changed one value,
 * nothing is saved, and the error offers the choice of saving again.
 */
export async function editing(read, write) {
  const opened = await read();
  let known = opened;

  async function save(values, form) {
    const edited = Object.keys(values).filter((name) => !same(values[name], opened.values[name]));
    const changes = Object.fromEntries(edited.map((name) => [name, values[name]]));
    for (;;) {
      try {
        return await write(changes, known.version);
      } catch (error) {
        if (error.reason !== "OUTDATED") throw error;
      }
      const before = known.values;
      known = await read();
      const theirs = (name) => ![before, values].some((x) => same(x[name], known.values[name]));
      const clashes = edited.filter(theirs).map((name) => {
        const control = form?.querySelector(`[name="${name}"]`);
        return `“${labelOf(control) ?? name}”`;
      });
      if (clashes.length)
        throw new Error(
          `Someone else has just changed ${clashes.join(" and ")}, so nothing was saved. Cancel and open this again to see their change, or save again to replace it`,
        );
    }
  }

  return { ...opened, save };
}

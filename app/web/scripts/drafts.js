// Which drafts of unsaved work in the site's storage belong to tabs that are closed.
//
// Each load of the page writes to a key of its own, and holds a lock of that name until it ends.

const PREFIX = "pasteup.work";
const own = `${PREFIX}.${Date.now().toString(36)}${Math.random().toString(36).slice(1)}`;
/** @type {string[]} */
let orphans = [];

export const ownDraft = () => own;
export const orphanedDrafts = () => orphans;

export async function findDrafts() {
  try {
    // List the keys before querying the locks, as a tab takes its lock before it writes.
    orphans = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    await new Promise((take, fail) => navigator.locks.request(own, () => new Promise(() => take(own))).catch(fail));
    const { held = [] } = await navigator.locks.query();
    orphans = orphans.filter((key) => held.every(({ name }) => name !== key));
  } catch {
    // A page that is not served over HTTPS has no locks. All drafts are then offered, which is better than losing one.
  }
}

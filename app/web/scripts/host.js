// All that the Rust side calls, on the page or in a worker.

export { orphanedDrafts, ownDraft } from "./drafts.js";
export { filesVersion, graphText, nextDrop, pickFiles, pickFolder } from "./files.js";
export { askBeforeLeaving, claimKeys, copyLink, describe, keep, nextFragment, readClipboard, recall, setTitle, takeFragment } from "./page.js";
export { Download, Port } from "./ports.js";
export { hasRequest, list, nextRequest, read, reply } from "./endpoint.js";

import { findDrafts } from "./drafts.js";
import { takeDrops } from "./files.js";
import { watchFragment } from "./page.js";
import { shareModule } from "./ports.js";

/** @type {((fault: string) => void) | undefined} */
let showFault;

/**
 * Readies the page.
 * @param {WebAssembly.Module} module
 * @param {(fault: string) => void} show
 */
export async function attach(module, show) {
  showFault = show;
  shareModule(module);
  takeDrops();
  watchFragment();
  // Running out of memory is a WebAssembly trap, which the panic hook doesn't see.
  addEventListener("error", ({ error }) => error instanceof WebAssembly.RuntimeError && crash(String(error)));
  await findDrafts();
}

/** @param {string} fault */
export function crash(fault) {
  console.error(fault);
  showFault?.(fault);
  showFault = undefined;
}

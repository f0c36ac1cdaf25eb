// The page around the canvas: its address, its storage, its keys, and what it tells screen readers.

import { Queue } from "./queue.js";

/** @type {Queue<string>} */
const fragments = new Queue();

/** Removes and returns the URL's fragment, so that a reload doesn't reopen the link. @returns {string} */
export function takeFragment() {
  const fragment = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  return fragment;
}

export function watchFragment() {
  addEventListener("hashchange", () => fragments.push(takeFragment()));
}

export const nextFragment = () => fragments.next();

/** @param {string} fragment */
export async function copyLink(fragment) {
  const link = new URL(`#${fragment}`, location.href).href;
  try {
    await navigator.clipboard.writeText(link);
  } catch {
    // A page that is not served over HTTPS has no clipboard.
    prompt("Copy this link:", link);
  }
}

export const readClipboard = async () => navigator.clipboard.readText();

const store = (/** @type {boolean} */ inTab) => (inTab ? sessionStorage : localStorage);

/** @type {(key: string, inTab: boolean) => string | null} */
export function recall(key, inTab) {
  try {
    return store(inTab).getItem(key);
  } catch {
    return null;
  }
}

/** Stores `text`, or removes the key. Returns whether that worked. @type {(key: string, inTab: boolean, text?: string) => boolean} */
export function keep(key, inTab, text) {
  try {
    if (text === undefined) store(inTab).removeItem(key);
    else store(inTab).setItem(key, text);
    return true;
  } catch {
    return false;
  }
}

/** Keeps the browser from acting on the designer's shortcuts too. @param {string[]} shortcuts */
export function claimKeys(shortcuts) {
  // Ctrl+X, C and V keep their default action, which is what fires the clipboard events.
  const claimed = shortcuts.filter((keys) => /^Ctrl|F\d/.test(keys) && !/^Ctrl\+[XCV]$/.test(keys));
  const claim = (/** @type {KeyboardEvent} */ event) => {
    const held = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + (event.shiftKey ? "Shift+" : "");
    if (!event.altKey && claimed.includes(held + event.key.toUpperCase())) event.preventDefault();
  };
  addEventListener("keydown", claim, { capture: true });
}

/** @param {string} title */
export function setTitle(title) {
  document.title = title;
}

const holdBack = (/** @type {Event} */ event) => event.preventDefault();

/**
 * Turns the confirmation on leaving on or off. Drafts aren't enough, as a browser may clear its storage.
 * @param {boolean} asks
 */
export function askBeforeLeaving(asks) {
  (asks ? addEventListener : removeEventListener)("beforeunload", holdBack);
}

/** @type {(view: string, message: string, isBusy: boolean) => void} */
export function describe(view, message, isBusy) {
  const [canvas, status] = [document.querySelector("canvas"), document.querySelector("#message")];
  if (!canvas || !status) return;
  for (const [name, value] of [["aria-label", view], ["aria-busy", String(isBusy)]]) {
    if (canvas.getAttribute(name) !== value) canvas.setAttribute(name, value);
  }
  if (status.textContent !== message) status.textContent = message;
}

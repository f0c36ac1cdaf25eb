// The files that the user has picked or dropped, as one tree. Nothing is read until it is asked for.

import { Queue } from "./queue.js";

/** @typedef {File | FileSystemEntry | Folder} Item */
/** @typedef {Map<string, Item>} Folder */

/** @type {Folder} */
const root = new Map();
/** @type {WeakMap<FileSystemEntry, Promise<Folder>>} */
const listings = new WeakMap();
/** Graph files' text, read ahead as the designer opens them synchronously. @type {Map<string, string>} */
const graphs = new Map();
/** @type {Queue<string>} */
const drops = new Queue();
let version = 0;

const LARGEST_GRAPH = 16 << 20;
const MISSING = "this page has no such file or folder; drop it on the window (a reload forgets all files)";

export const filesVersion = () => version;
export const graphText = (/** @type {string} */ path) => graphs.get(path);
/** Waits for the next drop, and gives its path. */
export const nextDrop = () => drops.next();

const isFolder = (/** @type {Item} */ item) => item instanceof Map || ("isDirectory" in item && item.isDirectory);

/** @type {(entry: FileSystemDirectoryEntry) => Promise<Folder>} */
async function listEntry(entry) {
  const [reader, folder] = [entry.createReader(), new Map()];
  for (;;) {
    /** @type {FileSystemEntry[]} */
    const some = await new Promise((take, fail) => reader.readEntries(take, fail));
    if (some.length === 0) return folder;
    some.forEach((inner) => folder.set(inner.name, inner));
  }
}

/** @type {(item: Item) => Promise<Folder>} */
async function contents(item) {
  if (item instanceof Map) return item;
  if (!isFolder(item)) throw new Error("it is a file, not a folder");
  const entry = /** @type {FileSystemDirectoryEntry} */ (item);
  const listing = listings.get(entry) ?? listEntry(entry);
  listings.set(entry, listing);
  return listing;
}

/** @type {(path: string) => Promise<Item>} */
async function find(path) {
  /** @type {Item[]} */
  const way = [root];
  for (const name of path.split("/").filter((name) => name !== "" && name !== ".")) {
    const here = way[way.length - 1];
    if (name === "..") {
      way.length = Math.max(way.length - 1, 1);
      continue;
    }
    const item = isFolder(here) && (await contents(here)).get(name);
    if (!item) throw new DOMException(MISSING, "NotFoundError");
    way.push(item);
  }
  return way[way.length - 1];
}

/** @type {(path: string) => Promise<string[]>} */
export async function namesIn(path) {
  return Array.from(await contents(await find(path)), ([name, item]) => (isFolder(item) ? `${name}/` : name));
}

/** @type {(path: string) => Promise<File>} */
export async function fileAt(path) {
  const item = await find(path);
  if (isFolder(item)) throw new Error("it is a folder, not a file");
  if (item instanceof File) return item;
  return new Promise((take, fail) => /** @type {FileSystemFileEntry} */ (item).file(take, fail));
}

/** @param {string} name */
function unused(name) {
  let free = name;
  for (let number = 2; root.has(free); number++) free = name.replace(/(\.\w+)?$/, `-${number}$1`);
  return free;
}

/**
 * Whether `item` is probably a newer version of the mounted item `name`, and so may replace it.
 * @type {(name: string, item: Item) => Promise<boolean>}
 */
async function isSame(name, item) {
  const old = root.get(name);
  if (!old || !isFolder(old) || !isFolder(item)) return true;
  const [before, now] = await Promise.all([old, item].map((folder) => contents(folder).catch(() => new Map())));
  return before.size === 0 || [...now.keys()].some((inner) => before.has(inner));
}

/**
 * Mounts the items of one drop or pick, and returns one path for them. A graph and its data stay side
 * by side, so that its relative paths hold. Loose files get a folder of their own.
 * @param {Folder} items
 * @param {boolean} [keepsOthers] Whether to keep an earlier item of the same name, which an argument may refer to.
 * @returns {Promise<string | undefined>}
 */
async function mount(items, keepsOthers) {
  const names = [...items.keys()];
  if (names.length === 0) return;
  const graph = names.find((name) => /\.ron$/i.test(name));
  const isImage = /\.(jpe?g|png|bmp|gif|tiff?|webp|p[bgnp]m)$/i.test(names[0]);
  let path = graph ?? names[0];
  if (graph) {
    items.forEach((item, name) => root.set(name, item));
  } else if (names.length === 1 && !isImage) {
    const [item] = items.values();
    if (keepsOthers || !(await isSame(path, item))) path = unused(path);
    root.set(path, item);
  } else {
    path = unused("files");
    root.set(path, items);
  }
  if (graph) await readGraph(graph);
  version++;
  return names.length === 1 && isImage ? `${path}/${names[0]}` : path;
}

/** @param {string} path */
async function readGraph(path) {
  try {
    const bytes = await (await fileAt(path)).slice(0, LARGEST_GRAPH).arrayBuffer();
    graphs.set(path, new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch {
    graphs.delete(path);
  }
}

/** @type {(files: Iterable<File>) => Folder} */
function tree(files) {
  const top = new Map();
  for (const file of files) {
    let folder = top;
    for (const name of file.webkitRelativePath.split("/").slice(0, -1)) {
      folder = folder.get(name) ?? folder.set(name, new Map()).get(name);
    }
    folder.set(file.name, file);
  }
  return top;
}

/** @type {(settings: {accept?: string, multiple?: boolean, webkitdirectory?: boolean}, keepsOthers: boolean) => Promise<string | undefined>} */
function pick(settings, keepsOthers) {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true }, settings);
  document.body.append(input);
  return new Promise((take) => {
    input.onchange = input.oncancel = () => {
      input.remove();
      take(mount(tree(input.files ?? []), keepsOthers));
    };
    input.click();
  });
}

/** @type {(accept: string, multiple: boolean, keepsOthers: boolean) => Promise<string | undefined>} */
export const pickFiles = (accept, multiple, keepsOthers) => pick({ accept, multiple }, keepsOthers);
export const pickFolder = (/** @type {boolean} */ keepsOthers) => pick({ webkitdirectory: true }, keepsOthers);

export function takeDrops() {
  const take = async (/** @type {DragEvent} */ event) => {
    event.preventDefault();
    const given = Array.from(event.dataTransfer?.items ?? [], (item) => item.webkitGetAsEntry() ?? item.getAsFile());
    const path = await mount(new Map(given.flatMap((item) => (item ? [[item.name, item]] : []))));
    if (path) drops.push(path);
  };
  addEventListener("drop", take, { capture: true });
}

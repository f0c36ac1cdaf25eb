// The files that the user has picked or dropped, as one tree. Nothing is read until it is asked for.

import { Queue } from "./queue.js";

/** @typedef {File | FileSystemEntry | Folder} Item */
/** @typedef {Map<string, Item>} Folder */

/** @type {Folder} */
const root = new Map();
/** @type {WeakMap<FileSystemEntry, Promise<Folder>>} */
const listings = new WeakMap();
/** The designer opens a graph without waiting. @type {Map<string, string>} */
const graphs = new Map();
/** @type {Queue<string>} */
const drops = new Queue();
let version = 0;

const LARGEST_GRAPH = 16 << 20;
const MISSING = "this page has no such file or folder; drop it on the window (a reload forgets all files)";

export const filesVersion = () => version;
export const graphText = (/** @type {string} */ path) => graphs.get(path);
/** The path of what is dropped next. */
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

/**
 * Adds what came together, and gives the one path that stands for it. A graph and its data stay side
 * by side, so that its relative paths hold. Loose files get a folder of their own.
 * @param {Folder} items
 * @returns {Promise<string | undefined>}
 */
async function mount(items) {
  const names = [...items.keys()];
  if (names.length === 0) return;
  const graph = names.find((name) => /\.ron$/i.test(name));
  const isImage = /\.(jpe?g|png|bmp|tiff?|webp)$/i.test(names[0]);
  let path = graph ?? names[0];
  if (graph || (names.length === 1 && !isImage)) {
    items.forEach((item, name) => root.set(name, item));
  } else {
    path = "files";
    for (let number = 2; root.has(path); number++) path = `files-${number}`;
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

/** @type {(settings: {accept?: string, multiple?: boolean, webkitdirectory?: boolean}) => Promise<string | undefined>} */
function pick(settings) {
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true }, settings);
  document.body.append(input);
  return new Promise((take) => {
    input.onchange = input.oncancel = () => {
      input.remove();
      take(mount(tree(input.files ?? [])));
    };
    input.click();
  });
}

/** @type {(accept: string, multiple: boolean) => Promise<string | undefined>} */
export const pickFiles = (accept, multiple) => pick({ accept, multiple });
export const pickFolder = () => pick({ webkitdirectory: true });

export function takeDrops() {
  const take = async (/** @type {DragEvent} */ event) => {
    event.preventDefault();
    const given = Array.from(event.dataTransfer?.items ?? [], (item) => item.webkitGetAsEntry() ?? item.getAsFile());
    const path = await mount(new Map(given.flatMap((item) => (item ? [[item.name, item]] : []))));
    if (path) drops.push(path);
  };
  addEventListener("drop", take, { capture: true });
}

// A web worker's connection to the page: requests, replies, and access to the user's files.

import { Queue } from "./queue.js";

/** @type {Queue<Uint8Array>} */
const requests = new Queue();
/** @type {Map<number, (data: {answer?: any, error?: Error}) => void>} */
const questions = new Map();
let asked = 0;

/** @param {MessageEvent} message */
export function hear({ data }) {
  if (data.request) return requests.push(data.request);
  questions.get(data.question)?.(data);
  questions.delete(data.question);
}

export const nextRequest = () => requests.next();

/** Whether a request is queued. It yields first, so that pending messages arrive. @returns {Promise<boolean>} */
export async function hasRequest() {
  await new Promise((resume) => setTimeout(resume));
  return requests.values.length > 0;
}

/** @param {Uint8Array} bytes A view of the module's memory. */
export function reply(bytes) {
  const reply = bytes.slice();
  postMessage({ reply }, { transfer: [reply.buffer] });
}

/** @type {(path: string, isFolder: boolean) => Promise<any>} */
async function ask(path, isFolder) {
  const question = ++asked;
  postMessage({ question, path, isFolder });
  const { answer, error } = await new Promise((take) => questions.set(question, take));
  if (error) throw Object.assign(new Error(), error);
  return answer;
}

/**
 * @param {string} folder
 * @returns {Promise<string[]>} The entries' names. A subfolder's name ends in a slash.
 */
export const list = (folder) => ask(folder, true);

/**
 * Reads a byte range of a file. The page sends only a File handle, so the rest is never loaded.
 * @type {(path: string, start: number, length: number) => Promise<Uint8Array>}
 */
export async function read(path, start, length) {
  /** @type {File} */
  const file = await ask(path, false);
  try {
    return new Uint8Array(length > 0 ? await file.slice(start, start + length).arrayBuffer() : []);
  } catch {
    throw new Error("it has changed or gone since you opened it, or is too large; open it again");
  }
}

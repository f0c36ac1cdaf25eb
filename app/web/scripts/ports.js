// The page's handle to a web worker, and downloads.

import { fileAt, namesIn } from "./files.js";
import { Queue } from "./queue.js";

/** @type {WebAssembly.Module} */
let module;

/** Stores the compiled module, which new workers reuse. @param {WebAssembly.Module} compiled */
export function shareModule(compiled) {
  module = compiled;
}

/** A worker that does one job. */
export class Port {
  /** @type {Queue<Uint8Array>} */
  #replies = new Queue();
  #worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });

  /** @param {string} job */
  constructor(job) {
    this.#worker.onerror = () => this.close();
    this.#worker.onmessage = ({ data }) => {
      if (data.reply) this.#replies.push(data.reply);
      else if (data.download) save(data.download, data.name);
      else if (data.question) this.#answer(data);
      else this.close();
    };
    this.#worker.postMessage({ job, module });
  }

  /** @param {{question: number, path: string, isFolder: boolean}} asked */
  async #answer({ question, path, isFolder }) {
    try {
      this.#worker.postMessage({ question, answer: await (isFolder ? namesIn(path) : fileAt(path)) });
    } catch (error) {
      const { name, message } = /** @type {Error} */ (error);
      this.#worker.postMessage({ question, error: { name, message } });
    }
  }

  /** @param {Uint8Array} bytes A view of the module's memory. */
  post(bytes) {
    const request = bytes.slice();
    this.#worker.postMessage({ request }, [request.buffer]);
  }

  /** The next reply, or nothing if the worker has ended. */
  next() {
    return this.#replies.next();
  }

  close() {
    this.#worker.terminate();
    this.#replies.close();
  }

  get isClosed() {
    return this.#replies.isClosed;
  }

  get isAwaited() {
    return this.#replies.waiting.length > 0;
  }
}

/** A download that is assembled in parts, on the page or in a worker. */
export class Download {
  /** @type {Blob[]} */
  #parts = [];

  /** @param {Uint8Array<ArrayBuffer>} bytes */
  add(bytes) {
    this.#parts.push(new Blob([bytes]));
  }

  /** @param {string} name */
  save(name) {
    const download = new Blob(this.#parts, { type: "application/octet-stream" });
    if (typeof document === "undefined") postMessage({ download, name });
    else save(download, name);
  }
}

/** @type {(blob: Blob, name: string) => void} */
function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

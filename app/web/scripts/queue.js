/**
 * An asynchronous FIFO queue.
 * @template T
 */
export class Queue {
  /** @type {T[]} */
  values = [];
  /** @type {((value: T | undefined) => void)[]} */
  waiting = [];
  isClosed = false;

  /** @param {T} value */
  push(value) {
    const take = this.waiting.shift();
    if (take) take(value);
    else this.values.push(value);
  }

  /** @returns {Promise<T | undefined>} Nothing, once the queue is closed and empty. */
  async next() {
    if (this.values.length > 0 || this.isClosed) return this.values.shift();
    return new Promise((take) => this.waiting.push(take));
  }

  close() {
    this.isClosed = true;
    this.waiting.splice(0).forEach((take) => take(undefined));
  }
}

// The page's side of the worker.

/** @import { Reply, Request, Result } from "./messages" */

export class Engine {
  /** @param {(share: number) => void} onProgress */
  constructor(onProgress) {
    this.onProgress = onProgress;
    /** @type {Worker | null} started on first use, so that opening the page downloads no model */
    this.worker = null;
    /** @type {Promise<unknown>} */
    this.queue = Promise.resolve();
  }

  /** Requests are answered in turn. A failure's message is fit to show. @param {Request} request */
  translate(request) {
    const answer = this.queue.then(() => this.ask(request));
    this.queue = answer.catch(() => {});
    return answer;
  }

  /** @param {Request} request @returns {Promise<Result>} */
  ask(request) {
    return new Promise((resolve, reject) => {
      this.worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      this.worker.onerror = () => {
        this.worker = null;
        reject(new Error("The model could not be loaded. Check your connection and try again."));
      };
      this.worker.onmessage = (/** @type {MessageEvent<Reply>} */ { data }) => {
        if ("loaded" in data) this.onProgress(data.loaded);
        else if ("result" in data) resolve(data.result);
        else reject(new Error(data.error));
      };
      this.worker.postMessage(request);
    });
  }
}

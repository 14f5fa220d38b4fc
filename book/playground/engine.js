// The page's side of the worker.

import { tr, words } from "./words.js";

/** @import { Reply, Request, Result } from "./messages" */

const PATIENCE = 30_000; // milliseconds without a word from the worker

export class Engine {
  /** @param {(share: number) => void} onProgress */
  constructor(onProgress) {
    this.onProgress = onProgress;
    /** @type {Worker | null} started on first use, so that opening the page downloads no model */
    this.worker = null;
    /** @type {Promise<unknown>} */
    this.queue = Promise.resolve();
    /** @type {RequestCache} after a failure, the browser's copy of a file may be the cause */
    this.cache = "default";
  }

  /** Requests are answered in turn. A failure's message is fit to show. @param {Request} request */
  translate(request) {
    const answer = this.queue.then(() => this.ask(request));
    this.queue = answer.catch(() => {});
    return answer;
  }

  /** @param {Request} request @returns {Promise<Result>} */
  ask(request) {
    let timer = 0;
    /** @type {Promise<Result>} */
    const answer = new Promise((resolve, reject) => {
      // A worker remembers a script that it failed to fetch, so the next try needs a new one.
      const giveUp = (/** @type {string} */ cause) => {
        this.worker?.terminate();
        this.worker = null;
        this.cache = "reload";
        reject(
          new Error(
            tr("The model could not be loaded. Check your connection and try again ({cause}).", {
              cause,
            }),
          ),
        );
      };
      const wait = () => {
        clearTimeout(timer);
        const cause = tr("nothing came for {seconds} seconds", { seconds: PATIENCE / 1000 });
        timer = setTimeout(giveUp, PATIENCE, cause);
      };
      this.worker ??= new Worker(new URL("worker.js", import.meta.url), { type: "module" });
      this.worker.onerror = () => giveUp(tr("a script is missing"));
      this.worker.onmessage = (/** @type {MessageEvent<Reply>} */ { data }) => {
        wait();
        if ("loaded" in data) this.onProgress(data.loaded);
        else if ("result" in data) resolve(data.result);
        else if ("unloaded" in data) giveUp(data.unloaded);
        else if ("error" in data) reject(new Error(data.error));
      };
      this.worker.postMessage({ ...request, words: words(), cache: this.cache });
      wait();
    });
    return answer.finally(() => clearTimeout(timer));
  }
}

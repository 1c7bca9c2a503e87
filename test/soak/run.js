import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** Far more than anything needs, with a node down and the machine busy. It guards against hangs. */
const PATIENCE_MS = 150_000;
const POLL_MS = 250;

/** What the parts of a soak share: the nodes, the clock and the tally. */
export class Run {
  counts = {};
  #startedMs = performance.now();
  #ending = new AbortController();

  constructor(nodes, token, seconds) {
    Object.assign(this, { nodes, token, seconds });
    setMaxListeners(0, this.#ending.signal);
    setTimeout(() => this.#ending.abort(), seconds * 1000);
  }

  get elapsedSeconds() {
    return (performance.now() - this.#startedMs) / 1000;
  }

  get isOver() {
    return this.#ending.signal.aborted;
  }

  /** One that a client would get an answer from, as far as is known. */
  anyNode(chance) {
    return chance.pick(this.nodes.filter(({ isServing }) => isServing));
  }

  count(what) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  say(text) {
    console.log(`${this.elapsedSeconds.toFixed(0).padStart(5)} s  ${text}`);
  }

  /** Ends early with the run. */
  pause(durationMs) {
    return sleep(durationMs, undefined, { signal: this.#ending.signal }).catch(() => {});
  }

  /** Resolves to the first result of `attempt` that is neither an error nor false. */
  async insist(what, attempt) {
    const deadlineMs = performance.now() + PATIENCE_MS;
    for (;;) {
      let cause;
      try {
        const result = await attempt();
        if (result !== false) return result;
      } catch (error) {
        cause = error;
      }
      if (performance.now() > deadlineMs) throw new Error(`gave up waiting for ${what}`, { cause });
      await sleep(POLL_MS);
    }
  }
}

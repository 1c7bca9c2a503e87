import assert from "node:assert";
import { every } from "#src/base/clock.js";

const SERVICE = "public@@G@@written";

/** Makes one durable write after another, through whichever node `chooseNode` gives. */
export class Writer {
  acknowledged = [];
  #longestPauseMs = 0;
  #lastAckMs;
  /** The thread that owes an answer. */
  #waitingFor;

  constructor(cluster, ip, chooseNode) {
    this.cluster = cluster;
    this.#lastAckMs = cluster.nowMs;
    let port = 0;
    this.timer = every(cluster.clock, 200, () => {
      const node = chooseNode();
      if (!node?.isUp || this.#waitingFor?.alive) return;
      const { clock, consensus } = node.threads.acceptor;
      const instance = {
        ip,
        port: ++port,
        cluster: "DEFAULT",
        weight: 1,
        healthy: true,
        enabled: true,
        instanceId: "",
        metadataJson: "{}",
      };
      this.#waitingFor = clock;
      consensus.submit("naming", { type: "register", service: SERVICE, instance }, ({ ok }) => {
        this.#waitingFor = undefined;
        if (!ok) return;
        this.#longestPauseMs = this.longestPauseMs;
        this.#lastAckMs = cluster.nowMs;
        this.acknowledged.push(`${ip}:${instance.port}`);
      });
    });
  }

  get longestPauseMs() {
    return Math.max(this.#longestPauseMs, this.cluster.nowMs - this.#lastAckMs);
  }

  /** Stops writing, and checks that every running node has all that was acknowledged. */
  finish() {
    this.timer.cancel();
    this.cluster.settle();
    assert.ok(this.acknowledged.length > 0);
    for (const { name, run } of this.cluster.running) {
      const kept = new Set(run.core.hosts(SERVICE).map(({ ip, port }) => `${ip}:${port}`));
      assert.deepEqual(
        this.acknowledged.filter((write) => !kept.has(write)),
        [],
        `${name} has lost writes`,
      );
    }
  }
}

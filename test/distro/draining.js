import assert from "node:assert";
import { setImmediate as promisesSettled } from "node:timers/promises";
import { CLUSTER_SETTINGS } from "#src/node/settings/cluster.js";
import { REPORT } from "#src/operations/cluster.js";
import { Drain } from "#src/operations/drain.js";
import { answerQuestions } from "#src/operations/node-questions.js";
import { Rebalancer } from "#src/operations/rebalance.js";
import { connectionViewsAddress } from "#src/runtime/protocols/connection-views.js";
import { DRAIN } from "#src/runtime/protocols/drain.js";
import { Discovery } from "./discovery.js";
import { defaultsOf } from "./node.js";

const SETTINGS = defaultsOf(CLUSTER_SETTINGS);
const ACCEPTOR = "acceptor-0";
const TIME_TO_LEAVE_MS = 2000;
/** An `await` in the code under test takes up to this long. */
const STEP_MS = 10;

/** Stands for an acceptor's sessions, as far as moving clients goes. */
function sessionsOf(run) {
  const asked = new Set();
  return {
    connectionCount: (_nothing, reply) => reply.ok(run.connections.size),
    move({ count, to, insist }, reply) {
      const chosen = [...run.connections].filter(([clientId]) => !asked.has(`${clientId} ${insist}`));
      for (const [clientId, provider] of chosen.slice(0, count)) {
        asked.add(`${clientId} ${insist}`);
        provider.askToMove(to[asked.size % to.length]);
        if (insist) run.acceptor.clock.after(TIME_TO_LEAVE_MS, () => run.close(clientId, "moved"));
      }
      reply.ok(Math.min(count, chosen.length));
    },
  };
}

/**
 * Discovery with the production drain and rebalancer on each node. Those are written with promises,
 * so time has to be advanced by `until`, which lets them run between steps.
 */
export class Draining extends Discovery {
  start(node) {
    const machines = super.start(node);
    const { run } = node;
    const services = { ...run.acceptor, status: run.status, log: { info() {} }, threads: [ACCEPTOR] };
    services.office.host(connectionViewsAddress(ACCEPTOR), sessionsOf(run));
    answerQuestions(services, [REPORT]);
    new Drain(services, SETTINGS);
    void new Rebalancer(services, SETTINGS).run();
    return machines;
  }

  async until(condition, limitMs = 30_000) {
    const { cluster } = this;
    for (const endMs = cluster.nowMs + limitMs; !condition(); await promisesSettled()) {
      assert.ok(cluster.nowMs < endMs, `still false after ${limitMs} ms: ${condition}`);
      cluster.run(STEP_MS);
    }
  }

  pass(durationMs) {
    const endMs = this.cluster.nowMs + durationMs;
    return this.until(() => this.cluster.nowMs >= endMs, Number.POSITIVE_INFINITY);
  }

  async tellDrain(node, kind, message) {
    const call = {};
    node.run.acceptor.office.mailbox(DRAIN).request(kind, message, (outcome) => {
      call.outcome = outcome;
    });
    await this.until(() => call.outcome, SETTINGS.drainMs + 1000);
    return call.outcome;
  }

  /** As SIGTERM. */
  async stop(node) {
    await this.tellDrain(node, "drainToStop");
    node.run.stop();
  }
}

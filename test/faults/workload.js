import { writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import * as assert from "uvu/assert";
import { ClientError } from "#src/client/index.js";
import { unlinearizableKeys } from "./porcupine.js";
import { NodeClient, withClient } from "./requests.js";
import { patiently } from "./rig.js";

const CLIENTS_PER_NODE = 3;
/** Longer than a node waits for a leader, so that its own verdicts are what gets checked. */
const TIMEOUT_MS = 4000;
const NOT_DONE = 503;
const PAUSE_MS = 4;
const PAUSE_AFTER_FAILURE_MS = 50;
/** Fresh keys keep each search small, and leave many last writes for the final reads to find. */
const OPERATIONS_PER_KEY = 40;

const REGISTERS = {
  config: {
    kinds: ["read", "read", "read", "write", "swap", "swap", "remove"],
    read: (client, key) => client.read(key),
    write: (client, { key, value, expected }) =>
      value ? client.publish(key, value, expected) : client.remove(key),
  },
  instance: {
    kinds: ["read", "read", "read", "write", "write", "remove"],
    read: async (client, key) => (await client.currentInstances(key)).only?.value ?? "",
    write: (client, { key, value }) =>
      value ? client.register(key, "only", { value }) : client.deregister(key, "only"),
  },
};

const pick = (items) => items[Math.floor(Math.random() * items.length)];
const nowUs = () => Math.round(performance.now() * 1000);
const registerOf = (key) => REGISTERS[key.split("-")[0]];

/** Clients on every node that contend for a few configs and persistent instances, and record all they see. */
export class Workload {
  history = [];
  #acknowledged = new Map();
  #lastSeen = new Map();
  #lastValue = 0;
  #running = true;
  #clients;

  constructor(nodes, pauseMs = PAUSE_MS) {
    this.nodes = nodes;
    this.pauseMs = pauseMs;
    this.#clients = nodes.flatMap((node) =>
      Array.from({ length: CLIENTS_PER_NODE }, () => this.#run(new NodeClient(node, TIMEOUT_MS))),
    );
  }

  writesThrough(node) {
    return this.#acknowledged.get(node) ?? 0;
  }

  /** Waits until each of these nodes has acknowledged some more writes. */
  progress(nodes = this.nodes, count = 25) {
    const targets = nodes.map((node) => this.writesThrough(node) + count);
    return patiently(() => {
      for (const [at, node] of nodes.entries()) {
        assert.ok(this.writesThrough(node) >= targets[at], `${node.address} acknowledges no writes`);
      }
    });
  }

  async stop() {
    this.#running = false;
    await Promise.all(this.#clients);
  }

  /** Reads every key from every node, and checks the whole history. */
  async verify() {
    await this.stop();
    const keys = new Set(this.history.map(({ key }) => key));
    const readAll = async (client) => {
      for (const key of keys) await patiently(() => this.#read(client, key));
    };
    await Promise.all(this.nodes.map((node) => withClient(node, readAll)));

    for (const name of Object.keys(REGISTERS)) {
      const sawWrite = ({ key, kind, value }) => key.startsWith(name) && kind === "read" && value !== "";
      assert.ok(this.history.some(sawWrite), `no ${name} was ever read`);
    }
    const badKeys = unlinearizableKeys(this.history);
    if (badKeys.length === 0) return;
    const evidence = join(tmpdir(), `muster-history-${process.pid}.json`);
    writeFileSync(evidence, JSON.stringify(this.history.filter(({ key }) => badKeys.includes(key))));
    assert.unreachable(`not linearizable: ${badKeys.join(", ")}; their operations are in ${evidence}`);
  }

  async #run(client) {
    while (this.#running) {
      const name = pick(Object.keys(REGISTERS));
      const generation = Math.floor(this.history.length / (2 * OPERATIONS_PER_KEY));
      // Now and then an old key, which by then may have come through a snapshot.
      const key = `${name}-${Math.random() < 0.1 ? Math.floor(Math.random() * generation) : generation}`;
      const kind = pick(REGISTERS[name].kinds);
      try {
        await client.connect();
        await (kind === "read" ? this.#read(client, key) : this.#write(client, key, kind));
        await sleep(this.pauseMs);
      } catch (error) {
        if (!(error instanceof ClientError)) throw error;
        await sleep(PAUSE_AFTER_FAILURE_MS);
      }
    }
    await client.close();
  }

  async #read(client, key) {
    const start = nowUs();
    const value = await registerOf(key).read(client, key);
    this.history.push({
      key,
      kind: "read",
      value,
      outcome: "done",
      start,
      end: nowUs(),
      node: client.node.port,
    });
    this.#lastSeen.set(key, value);
  }

  async #write(client, key, kind) {
    const operation = {
      key,
      kind: kind === "swap" ? "swap" : "write",
      value: kind === "remove" ? "" : `v${++this.#lastValue}`,
      expected: kind === "swap" ? this.#lastSeen.get(key) || "nothing" : undefined,
      start: nowUs(),
      node: client.node.port,
    };
    const record = (outcome) => this.history.push({ ...operation, outcome, end: nowUs() });
    try {
      await registerOf(key).write(client, operation);
    } catch (error) {
      // A write said not to be done is left out, so that any sign of it fails the check.
      if (error.errorCode !== NOT_DONE) record(/has changed/.test(error.message) ? "conflict" : "unknown");
      throw error;
    }
    record("done");
    this.#acknowledged.set(client.node, this.writesThrough(client.node) + 1);
  }
}

/** Runs `faults` under load, and then checks everything that the clients saw. */
export async function underLoad(rig, faults, pauseMs) {
  const workload = new Workload(rig.nodes, pauseMs);
  try {
    await faults(workload);
    await workload.progress();
    await workload.verify();
  } finally {
    await workload.stop();
  }
}

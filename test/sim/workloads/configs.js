import assert from "node:assert";
import { ConfigActor } from "#src/actors/config.js";
import { contentOf } from "#src/config/rows.js";
import { versionNamed } from "#src/model/config.js";
import { ChangeStamps } from "#src/runtime/change-stamps.js";
import { CONFIG } from "#src/runtime/protocols/config.js";
import { drain, md5, originAt, writeOf } from "../../support/config-commands.js";
import { emptyConfigDisk, MemoryConfigStore } from "../../support/config-store.js";
import { Calls } from "./calls.js";

const KEYS = ["public+G+a", "public+G+b", "dev+G+a"];
const LISTENERS = "config-listeners@acceptor";
const GRAY = { kind: "tag", tag: "t" };

const mainOf = (machine, key) => versionNamed(machine.tables.get("heads", key)?.versions ?? []);

/**
 * The production config actor over a store that loses what it has not committed. Every node must
 * give each entry the same result, reads must be current, and a listener must end on the last state.
 */
export class Configs {
  #cluster;
  #nodes = new Map();
  #calls;
  /** By log index: the entry's result, and the MD5 of each config after it. */
  #applied = new Map();
  /** The last entry whose effect any client has been shown. */
  #shownIndex = 0;
  #written = 0;

  constructor(cluster) {
    this.#cluster = cluster;
    this.#calls = new Calls(cluster);
  }

  start(node) {
    const { state, acceptor } = node.threads;
    node.files.configs ??= emptyConfigDisk();
    const store = new MemoryConfigStore(state.clock, node.files.configs, () =>
      this.#cluster.chance.spread(1, 300),
    );
    const stamps = new ChangeStamps(ChangeStamps.allocate());
    const { machine } = new ConfigActor(
      { ...state, trace: { enabled: false } },
      store,
      stamps,
      state.consensus,
    );
    const here = { machine, heard: new Map(), index: store.openedAtIndex };
    this.#nodes.set(node, here);

    const configs = acceptor.office.mailbox(CONFIG);
    const fetch = (keys) => {
      for (const key of keys)
        configs.request("versions", key, ({ value }) => here.heard.set(key, versionNamed(value)?.md5));
    };
    acceptor.office.host(LISTENERS, { changed: fetch, replaced: () => fetch(KEYS) });
    configs.tell("attach", LISTENERS);
    fetch(KEYS);

    return {
      config: {
        store: machine.store,
        snapshot: () => machine.snapshot(),
        restore: (index) => {
          const restoration = machine.restore(index);
          const finish = () => {
            here.index = index;
            restoration.finish();
          };
          return { ...restoration, finish };
        },
        apply: (command, index) => {
          here.index = index;
          const result = machine.apply(command, index);
          const effect = { result, md5s: KEYS.map((key) => mainOf(machine, key)?.md5) };
          assert.deepEqual(
            effect,
            this.#applied.get(index) ?? effect,
            `${node.name} differs at entry ${index}`,
          );
          this.#applied.set(index, effect);
          return { result, index };
        },
      },
    };
  }

  act(node) {
    if (this.#cluster.chance.odds(0.3)) this.#read(node);
    else this.#submit(node, this.#command(node));
  }

  verify() {
    const cluster = this.#cluster;
    const keepAll = ["setRetention", { maxAgeMs: 2 ** 40, maxBytes: 2 ** 40 }];
    const nodes = this.#calls.finish((leader) => this.#submit(leader, keepAll));
    const rowsOn = (node) => drain(this.#nodes.get(node).machine.snapshot()).items;
    const [first, ...others] = nodes.map(rowsOn);
    for (const rows of others) assert.deepEqual(rows, first, "two nodes differ in their configs or history");
    for (const { machine, heard } of nodes.map((node) => this.#nodes.get(node))) {
      cluster.until(() => KEYS.every((key) => heard.get(key) === mainOf(machine, key)?.md5));
    }
  }

  #command(node) {
    const { chance } = this.#cluster;
    const key = chance.pick(KEYS);
    const nowMs = node.threads.acceptor.clock.wallMs();
    const origin = originAt(nowMs);
    const write = (name, fields) => writeOf(name, `v${++this.#written}`, fields);
    const casMd5 = mainOf(this.#nodes.get(node).machine, key)?.md5;
    const commands = [
      ["publish", { writes: [write(key)], origin }],
      ["publish", { writes: [write(key, { casMd5 })], origin }],
      ["publish", { writes: KEYS.map((name) => write(name, name === key && { casMd5 })), origin }],
      ["publish", { writes: [write(key, { gray: GRAY })], origin }],
      ["promote", { key, gray: "tag_t", origin }],
      ["remove", { keys: [key], origin }],
      ["rollback", { key, revisionId: chance.below(30), to: "before", origin }],
      ["setRetention", { maxAgeMs: chance.below(4000), maxBytes: chance.below(40_000) }],
      ["expire", { nowMs, lockIds: ["lock"] }],
      ["acquireLock", { lockId: "lock", nowMs, leaseMs: 500 }],
    ];
    return chance.pick(commands);
  }

  #submit(node, command) {
    return this.#calls.submit(node.threads.acceptor, "config", command, (outcome) => {
      if (outcome.ok) this.#shownIndex = Math.max(this.#shownIndex, outcome.value.index);
    });
  }

  #read(node) {
    const floor = this.#shownIndex;
    const here = this.#nodes.get(node);
    this.#calls.whenCurrent(node.threads.acceptor, ({ ok }) => {
      if (!ok) return;
      assert(here.index >= floor, `${node.name} served entry ${here.index} after ${floor} was shown`);
      const latest = Math.max(0, ...[...this.#applied.keys()].filter((index) => index <= here.index));
      const served = KEYS.map((key) => mainOf(here.machine, key)).map(
        (main) => main && md5(contentOf(here.machine.tables, main)),
      );
      assert.deepEqual(
        served,
        this.#applied.get(latest)?.md5s ?? KEYS.map(() => undefined),
        `${node.name} served other contents than entry ${latest} left`,
      );
      this.#shownIndex = Math.max(this.#shownIndex, latest);
    });
  }
}

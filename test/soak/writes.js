import assert from "node:assert";
import { NodeClient } from "../faults/requests.js";

const WRITES_PER_SECOND = 4;
const CONFIGS = 120;
const LISTENED_CONFIGS = 20;
const INSTANCES = 60;
/** With the rate above, the log fills a segment about every four minutes. */
const MOST_CONTENT_BYTES = 48 * 1024;
/** A write whose outcome is unknown may take effect this much later, even after another. */
const DOUBT_MS = 60_000;
const ABSENT = "absent";

const versionIn = (content) => content?.split("\n", 1)[0] || ABSENT;

function config(index) {
  const name = `soak-${index}`;
  return {
    name,
    kind: "config",
    isListened: index < LISTENED_CONFIGS,
    write: (client, version, chance) =>
      version === ABSENT
        ? client.remove(name)
        : client.publish(name, `${version}\n`.padEnd(chance.below(MOST_CONTENT_BYTES), "x")),
    read: async (client) => versionIn(await client.read(name)),
  };
}

function persistentInstance(index) {
  const [service, name] = [`stored-${index % 6}`, `instance-${index}`];
  return {
    name,
    kind: "persistent instance",
    write: (client, version) =>
      version === ABSENT ? client.deregister(service, name) : client.register(service, name, { version }),
    read: async (client) => (await client.currentInstances(service))[name]?.version ?? ABSENT,
  };
}

/** Rewrites a fixed set of durable keys. A key is not written again until every node has shown its last write. */
export class Writes {
  #keys = [
    ...Array.from({ length: CONFIGS }, (_, index) => config(index)),
    ...Array.from({ length: INSTANCES }, (_, index) => persistentInstance(index)),
  ].map((key) => ({ ...key, version: ABSENT, doubts: [], heard: new Map() }));
  #versions = 0;

  constructor(run, chance, consumers) {
    const clients = new Map(
      run.nodes.map((node) => [node, new NodeClient(node, 20_000, { accessToken: run.token })]),
    );
    Object.assign(this, { run, chance, consumers, clients });
  }

  async work() {
    const { run, chance } = this;
    for (const key of this.#keys.filter(({ isListened }) => isListened)) {
      for (const consumer of this.consumers)
        await consumer.config.listen(key.name, (heard) => key.heard.set(consumer, versionIn(heard?.content)));
    }
    while (!run.isOver) {
      const key = chance.pick(this.#keys.filter(({ rewriting }) => !rewriting));
      if (key) {
        key.rewriting = this.#rewrite(key).then(() => {
          key.rewriting = undefined;
        });
      }
      await run.pause(1000 / WRITES_PER_SECOND);
    }
    await Promise.all(this.#keys.map(({ rewriting }) => rewriting));
  }

  async verify() {
    for (const key of this.#keys) await this.#checkEverywhere(key);
  }

  async #rewrite(key) {
    const { run, chance } = this;
    await this.#check(key, run.anyNode(chance));
    const version = key.version !== ABSENT && chance.odds(0.1) ? ABSENT : `v${++this.#versions}`;
    const startedMs = performance.now();
    try {
      await key.write(this.clients.get(run.anyNode(chance)), version, chance);
    } catch {
      key.doubts.push({ version, atMs: performance.now() });
      run.count("writes not acknowledged");
      return;
    }
    key.version = version;
    key.doubts = key.doubts.filter(({ atMs }) => startedMs - atMs < DOUBT_MS);
    await this.#checkEverywhere(key);
    run.count(`${key.kind} writes checked on every node`);
  }

  async #checkEverywhere(key) {
    const { run } = this;
    await Promise.all(run.nodes.map((node) => this.#check(key, node)));
    if (!key.isListened) return;
    await run.insist(`every listener to hear ${key.version} of ${key.name}`, () =>
      this.consumers.every((consumer) => mayHold(key, key.heard.get(consumer))),
    );
    run.count("configs heard by every listener");
  }

  async #check(key, node) {
    const found = await this.run.insist(
      `${node.name} to answer for ${key.name}`,
      () => node.isServing && key.read(this.clients.get(node)),
    );
    assert.ok(
      mayHold(key, found),
      `${node.name} has ${found} of ${key.name}, not the acknowledged ${key.version}`,
    );
  }
}

function mayHold({ version, doubts }, found) {
  return found === version || doubts.some((doubt) => doubt.version === found);
}

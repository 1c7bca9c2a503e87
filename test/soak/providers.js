import assert from "node:assert";
import { bearing, ok } from "../access/support.js";
import { connectNaming, service } from "../support/naming.js";

const SERVICES = ["orders", "stock", "prices", "users"];
const BEAT_MS = 5000;
/** A provider that could not reach a node for this long may rightly be shown as unhealthy. */
const LAPSE_MS = 14_000;
const UNKNOWN_INSTANCE = 20404;
const PORT = 8080;

/** Stays on the first node that takes it, and moves as an SDK does. */
class GrpcProvider {
  kind = "gRPC";

  constructor(run, chance, serviceName, ip) {
    Object.assign(this, { run, chance, serviceName, ip });
  }

  async confirm() {
    if (this.connection?.isOpen && !this.isAskedToMove) return this.connection.request("HealthCheckRequest");
    const { run, ip } = this;
    await this.connection?.close();
    const options = { headers: { accessToken: run.token }, idleMs: 0, timeoutMs: BEAT_MS };
    const connection = await connectNaming(run.anyNode(this.chance).address, options);
    this.connection = connection;
    this.isAskedToMove = false;
    connection.on("reset", () => {
      this.isAskedToMove = true;
    });
    try {
      await connection.register(service(this.serviceName), { ip, port: PORT });
      // A service that is never used again, which the nodes have to forget.
      await connection.register(service(`job-${ip}`), { ip, port: PORT });
      await connection.subscribe(service(`job-${ip}`));
    } catch (error) {
      await connection.close();
      throw error;
    }
  }

  get isUnsettled() {
    return !this.connection.isOpen || this.isAskedToMove;
  }

  leave() {
    return this.connection.close();
  }
}

/** Sends each beat to any node. */
class HeartbeatProvider {
  kind = "heartbeat";

  constructor(run, chance, serviceName, ip) {
    Object.assign(this, { run, chance, serviceName, ip });
  }

  async confirm() {
    if ((await this.#call("PUT /v1/ns/instance/beat")).json.code === UNKNOWN_INSTANCE)
      await this.#call("POST /v1/ns/instance");
  }

  /** Half of them just fall silent, as does one whose request fails. */
  async leave() {
    if (this.chance.odds(0.5)) await this.#call("DELETE /v1/ns/instance").catch(() => {});
  }

  #call(place) {
    const { run, serviceName, ip } = this;
    const call = bearing(run.anyNode(this.chance), run.token);
    return ok(call(place, { serviceName, ip, port: PORT }, { signal: AbortSignal.timeout(BEAT_MS) }));
  }
}

/** How many of each there are at a time, and the range of their lives. */
const CROWD = [
  { Provider: GrpcProvider, count: 6, lifeMs: [1000, 30_000] },
  { Provider: GrpcProvider, count: 8, lifeMs: [120_000, 1_200_000] },
  { Provider: HeartbeatProvider, count: 6, lifeMs: [5000, 60_000] },
  { Provider: HeartbeatProvider, count: 12, lifeMs: [120_000, 1_200_000] },
];

/**
 * Providers that come and go, each at an address of its own. Every subscriber must come to list each,
 * must have it healthy in every list from then until it leaves, and must then lose it.
 */
export class Providers {
  /** Those that every subscriber has listed, and that have not begun to leave. */
  #promised = new Set();
  /** For each service, each subscriber's latest list. */
  #lists = new Map(SERVICES.map((name) => [name, new Map()]));
  #departures = new Set();
  #addresses = 0;

  constructor(run, chance, consumers) {
    Object.assign(this, { run, chance, consumers });
  }

  async work() {
    for (const name of SERVICES) {
      for (const consumer of this.consumers) {
        // The client would catch what a listener throws.
        await consumer.naming.subscribe(name, ({ instances }) =>
          queueMicrotask(() => this.#heard(consumer, name, instances)),
        );
      }
    }
    const succession = async ({ Provider, lifeMs }) => {
      while (!this.run.isOver) await this.#live(Provider, this.chance.spread(...lifeMs));
    };
    await Promise.all(CROWD.flatMap((row) => Array.from({ length: row.count }, () => succession(row))));
  }

  /** All have left by now, so whatever a node lists is a ghost. */
  async verify() {
    const { run } = this;
    await Promise.all(this.#departures);
    for (const node of run.nodes) {
      for (const serviceName of SERVICES) {
        await run.insist(`${node.name} to list no ghost in ${serviceName}`, async () => {
          const { json } = await ok(bearing(node, run.token)("GET /v1/ns/instance/list", { serviceName }));
          assert.deepEqual(json.hosts, []);
        });
      }
    }
  }

  #heard(consumer, name, instances) {
    const list = new Map(instances.map(({ ip, healthy }) => [ip, healthy]));
    assert.equal(list.size, instances.length, `${consumer.name} was sent an address twice in ${name}`);
    this.#lists.get(name).set(consumer, list);
    for (const { serviceName, ip, kind, confirmedMs } of this.#promised) {
      if (serviceName === name && performance.now() - confirmedMs < LAPSE_MS)
        assert.ok(
          list.get(ip),
          `${consumer.name} was sent the live ${kind} provider ${ip} as missing or unhealthy`,
        );
    }
    this.run.count("lists checked");
  }

  async #live(Provider, lifeMs) {
    const { run, chance } = this;
    const number = ++this.#addresses;
    const ip = `127.${1 + (number >> 16)}.${(number >> 8) & 255}.${number & 255}`;
    const provider = new Provider(run, chance, chance.pick(SERVICES), ip);
    const lists = this.#lists.get(provider.serviceName);
    const keepUp = () => this.#keepUp(provider);

    await keepUp();
    await run.insist(`every subscriber to list ${ip}`, async () => {
      await keepUp();
      return this.consumers.every((consumer) => lists.get(consumer)?.get(ip));
    });
    if (!provider.hasLapsed) this.#promised.add(provider);
    for (const endMs = performance.now() + lifeMs; performance.now() < endMs && !run.isOver; await keepUp())
      await run.pause(1000);
    this.#promised.delete(provider);
    await provider.leave();

    const departure = run
      .insist(`every subscriber to lose ${ip}`, () => [...lists.values()].every((list) => !list.has(ip)))
      .then(() => {
        this.#departures.delete(departure);
        run.count(
          provider.hasLapsed ? "providers excused for a lapse" : `${provider.kind} providers followed`,
        );
      });
    this.#departures.add(departure);
  }

  async #keepUp(provider) {
    const { confirmedMs } = provider;
    if (performance.now() - confirmedMs < BEAT_MS && !provider.isUnsettled) return;
    await this.run.insist(`a node to take ${provider.ip}`, async () => {
      const sentMs = performance.now();
      await provider.confirm();
      provider.confirmedMs = sentMs;
    });
    if (performance.now() - confirmedMs >= LAPSE_MS) {
      provider.hasLapsed = true;
      this.#promised.delete(provider);
    }
  }
}

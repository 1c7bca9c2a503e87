import { host, namingCalls } from "./naming-calls.js";
import { pushes, SETTLE } from "./steps.js";

const CLUSTERS = ["DEFAULT", "east"];
const METADATA = [{}, { zone: "a" }, { zone: "b", "app.version": "1.10" }, { 备注: 'é "q" & = ,' }];
/** In the later versions, Nacos requires or resets what a patch leaves out. */
const PATCHES = [{ weight: 7 }, { enabled: false }, { metadata: { patched: "yes" } }];
const CHECKERS = [{ type: "TCP" }, { type: "NONE" }, { type: "HTTP", path: "/up", headers: "a:b" }];
const CONSUMER = "naming-consumer";
const ROUNDS = 16;

/**
 * A random walk over one ephemeral and one persistent service. It keeps just enough of a model to stay
 * clear of the deliberate differences, which would end the comparison; stories show those.
 */
export function namingWalk(chance, versions) {
  const services = [true, false].map((ephemeral) => ({
    groupName: chance.pick(["DEFAULT_GROUP", "shop"]),
    serviceName: ephemeral ? "orders" : "providers:com.shop.Billing:1.0",
    ephemeral,
    /** By port: those that belong to an address, and not to a connection. */
    hosts: new Map(),
    overridden: new Set(),
  }));
  let lastPort = 1000;
  const traits = () => ({
    weight: chance.pick([1, 0, 2.5, 100]),
    enabled: chance.odds(0.8),
    metadata: chance.pick(METADATA),
  });
  const newHost = (port = ++lastPort) =>
    host(port, { clusterName: chance.pick(CLUSTERS), healthy: chance.odds(0.7), ...traits() });
  const settings = () => ({ protectThreshold: chance.pick([0, 0.5, 1]), metadata: chance.pick(METADATA) });
  const provider = () => chance.pick(["naming-a", "naming-b"]);
  const door = (version) => (version === 3 && chance.odds(0.5) ? "/v3/client/ns" : undefined);

  function register(service, calls, version, instance = newHost()) {
    service.hosts.set(instance.port, instance);
    if (!service.ephemeral && chance.odds(0.4)) return calls.provide(provider(), instance);
    return { ...calls.register(instance, door(version)), form: chance.odds(0.5) };
  }

  function write(service, version) {
    const calls = namingCalls(version, service);
    const known = chance.pick([...service.hosts.values()]);
    if (!known) return [register(service, calls, version)];
    const override = () => {
      service.overridden.add(known.port);
      return calls.update(known, traits());
    };
    // Nacos's first edit of an instance resets what it leaves out, so a full one comes first.
    const edit = (step) => (service.overridden.has(known.port) ? [step] : [override(), SETTLE, step]);
    const common = [
      () => [register(service, calls, version)],
      // Moved to another cluster and back, it would find its override again only in Nacos.
      () => [
        register(service, calls, version, {
          ...newHost(known.port),
          ...(service.overridden.has(known.port) && { clusterName: known.clusterName }),
        }),
      ],
      () => {
        service.hosts.delete(known.port);
        const byGrpc = !service.ephemeral && chance.odds(0.4);
        return [
          byGrpc
            ? calls.provide(provider(), known, "deregisterInstance")
            : calls.deregister(known, door(version)),
        ];
      },
      () => [override()],
      () => edit(calls.patch(known, version === 1 ? chance.pick(PATCHES) : traits())),
      () => edit(calls.addMetadata([known], { canary: "true", zone: "c" })),
      () => edit(calls.removeMetadata([known], { zone: "" })),
      // Nacos pushes a new threshold only with the next change.
      () => [calls.configure(settings()), SETTLE, register(service, calls, version)],
      () => [calls.subscribe(CONSUMER, chance.pick(["", "east", "DEFAULT,east"]))],
      () => [chance.pick([calls.remove(), calls.create(settings())])],
    ];
    const ephemeral = [
      () => [calls.provide(provider(), newHost())],
      () => [
        calls.provideAll(
          provider(),
          Array.from({ length: chance.below(4) }, () => newHost()),
        ),
      ],
      () => [calls.provide(provider(), newHost(), "deregisterInstance")],
      () => [calls.beat(known, chance.odds(0.5))],
      () => [calls.beat(newHost(), chance.odds(0.5))],
    ];
    const persistent = [
      // In Nacos a cluster lasts only while it has an instance, and its settings bring a threshold of 0.
      () => [
        calls.register({ ...newHost(), clusterName: known.clusterName }),
        calls.configure(settings()),
        SETTLE,
        calls.setCluster(known.clusterName, chance.pick(CHECKERS), chance.pick(METADATA)),
        SETTLE,
        register(service, calls, version),
      ],
    ];
    return chance.pick([...common, ...(service.ephemeral ? ephemeral : persistent)])();
  }

  function read(service, version) {
    const calls = namingCalls(version, service);
    const instance = chance.pick([...service.hosts.values()]) ?? host(1);
    const cluster = chance.pick([undefined, ...CLUSTERS]);
    const client = chance.pick([`$client(${CONSUMER})`, `$client(${provider()})`]);
    return chance.pick([
      { ...calls.describe(), emptied: service.hosts.size === 0 },
      calls.find(instance),
      calls.list(cluster, chance.odds(0.3)),
      calls.query(CONSUMER, cluster, chance.odds(0.3)),
      calls.names(CONSUMER),
      ...calls.views(instance),
      ...calls.clientViews(client),
    ]);
  }

  const steps = services.map((service) => namingCalls(versions[0], service).subscribe(CONSUMER));
  for (let round = 0; round < ROUNDS; round++) {
    for (const service of services) steps.push(...write(service, chance.pick(versions)), SETTLE);
    for (const service of services)
      steps.push(read(service, chance.pick(versions)), read(service, chance.pick(versions)));
    steps.push(pushes(CONSUMER));
  }
  return steps;
}

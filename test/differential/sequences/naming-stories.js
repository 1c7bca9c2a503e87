import { host, namingCalls } from "./naming-calls.js";
import { grpc, http, pushes, SETTLE } from "./steps.js";

const ONE = host(1001, { weight: 5, metadata: { zone: "a" } });
const TWO = host(1002);
const PATCH = { weight: 2, enabled: true, metadata: { a: "b" } };
const [A, B, CONSUMER] = ["naming-a", "naming-b", "naming-consumer"];

/** `tell` is given the calls of an ephemeral service and of a persistent one of the same name. */
function story(tell) {
  const service = { groupName: "shop", serviceName: "orders" };
  return (version) =>
    tell(namingCalls(version, service), namingCalls(version, { ...service, ephemeral: false }), version);
}

/** Version 2 adds nothing to a story that is told over gRPC or version 1. */
function once(tell) {
  return (version) => (version === 2 ? undefined : story(tell)(version));
}

export const NAMING_STORIES = {
  "an unknown service": story((calls, persistent) => [
    calls.describe(),
    calls.find(ONE),
    calls.list(),
    calls.query(A),
    ...calls.views(ONE),
    ...calls.clientViews("127.0.0.2:9#true").slice(0, 3),
    calls.configure({ protectThreshold: 0.5 }),
    calls.remove(),
    calls.update(ONE, { weight: 2 }),
    calls.patch(ONE, PATCH),
    calls.addMetadata([ONE], { a: "b" }),
    calls.deregister(ONE),
    persistent.deregister(ONE),
    persistent.setHealth(ONE, true),
    calls.setCluster("DEFAULT", { type: "TCP" }),
    calls.beat(ONE, false),
  ]),
  "an unknown instance": story((calls) => [
    calls.register(ONE),
    SETTLE,
    calls.find(TWO),
    calls.find({ ...ONE, clusterName: "west" }),
    ...calls.views({ ...TWO, clusterName: "west" }),
    calls.patch(TWO, PATCH),
    calls.addMetadata([TWO], { a: "b" }),
    calls.setHealth(ONE, false),
    calls.update(TWO, { weight: 2 }),
  ]),
  "the life of a service": story((_, calls) => [
    calls.create({ protectThreshold: 0.5, metadata: { team: "a" } }),
    SETTLE,
    calls.describe(),
    ...calls.views(ONE),
    calls.create({}),
    calls.register(ONE),
    SETTLE,
    calls.setHealth(ONE, false),
    calls.remove(),
    calls.deregister(ONE),
    SETTLE,
    calls.remove(),
    SETTLE,
    calls.describe(),
    calls.names(A),
  ]),
  "kinds do not mix": story((calls, persistent) => [
    calls.register(ONE),
    SETTLE,
    persistent.register(TWO),
    persistent.provide(A, TWO),
    calls.query(A),
  ]),
  "a created service takes either kind": story((calls, persistent) => [
    persistent.create({}),
    SETTLE,
    calls.register(ONE),
  ]),
  "a provider goes": once((calls) => [
    calls.provide(A, ONE),
    calls.provideAll(B, [TWO, host(1003)]),
    calls.subscribe(CONSUMER, "west"),
    SETTLE,
    calls.subscribe(CONSUMER),
    SETTLE,
    { call: "close", on: B },
    SETTLE,
    pushes(CONSUMER),
    calls.subscribe(CONSUMER, "", false),
    calls.provide(A, TWO),
    SETTLE,
    pushes(CONSUMER),
    calls.query(CONSUMER),
  ]),
  "health set by hand": story((_, calls, version) => [
    calls.register(ONE),
    calls.setCluster("DEFAULT", { type: "NONE" }),
    SETTLE,
    calls.setHealth(ONE, false),
    ...(version < 3 ? [calls.setHealth(ONE, true, "/health")] : []),
  ]),
  "settings of clusters": once((_, calls) => [
    calls.register({ ...ONE, healthy: false }),
    calls.setCluster("DEFAULT", { type: "NONE" }),
    SETTLE,
    calls.setCluster("west", { type: "NONE" }),
    SETTLE,
    calls.query(A),
    calls.describe(),
  ]),
  "an instance comes back": once((_, calls) => [
    calls.register(ONE),
    SETTLE,
    calls.update(ONE, PATCH),
    SETTLE,
    calls.deregister(ONE),
    SETTLE,
    { ...calls.describe(), emptied: true },
    calls.register(ONE),
    SETTLE,
    calls.find(ONE),
  ]),
  "a client that speaks HTTP": story((calls) => {
    const instance = host(1001, { ip: "127.0.0.3", metadata: { "preserved.heart.beat.interval": "2000" } });
    return [
      calls.register(instance),
      SETTLE,
      calls.beat(instance, false),
      calls.list(),
      ...calls.clientViews("127.0.0.3:1001#true").slice(0, 3),
    ];
  }),
  "beats that are too rare": story((calls) => {
    const instance = host(1001, { metadata: { "preserved.heart.beat.interval": "6000000" } });
    return [calls.register(instance), calls.provide(A, instance)];
  }),
  "a push over UDP": story((calls, _, version) => {
    if (version === 3) return undefined;
    const address =
      version === 1
        ? { udpPort: "$client(udp)", clientIP: "127.0.0.1" }
        : { port: "$client(udp)", ip: "127.0.0.1" };
    return [
      { ...calls.list(undefined, false, address), headers: { "User-Agent": "Nacos-Java-Client:v1.4.6" } },
      calls.register(ONE),
      SETTLE,
      pushes("udp"),
    ];
  }),
  "grouped names and plain metadata": story((calls, _, version) => {
    if (version !== 1) return undefined;
    const grouped = { namespaceId: "$NS", serviceName: "shop@@orders" };
    return [
      http("POST /v1/ns/instance", {
        ...grouped,
        groupName: "other",
        ip: "127.0.0.2",
        port: 1,
        cluster: "east",
        enable: "True",
        metadata: "a=1,b=2",
      }),
      SETTLE,
      calls.list(),
      http("GET /v1/ns/instance/list", grouped),
      http("GET /v1/ns/service/list", { namespaceId: "$NS", groupName: "shop", pageNo: 2, pageSize: 1 }),
      http("GET /v1/ns/service/list", { namespaceId: "$NS", groupName: "*", pageNo: 1, pageSize: 1 }),
    ];
  }),
  "an update leaves fields out": story((calls) => [
    calls.register(ONE),
    SETTLE,
    calls.update(ONE, { metadata: { a: "b" } }),
    calls.configure({ protectThreshold: 0.5, metadata: { team: "a" } }),
    SETTLE,
    calls.configure({ protectThreshold: 0.25 }),
    SETTLE,
    calls.find(ONE),
    calls.describe(),
  ]),
  "metadata for all instances": story((calls) => [
    calls.register(TWO),
    calls.register(host(1003)),
    SETTLE,
    calls.addMetadata(undefined, { a: "b", c: "d" }),
    SETTLE,
    calls.removeMetadata(undefined, { a: "b" }),
    SETTLE,
    calls.list(),
  ]),
  "one address from two connections": once((calls) => [
    calls.provide(A, ONE),
    calls.provide(B, { ...ONE, weight: 2 }),
    SETTLE,
    calls.query(A),
  ]),
  "long metadata": story((calls) => {
    const instance = host(1001, { metadata: { methods: "m".repeat(2000) } });
    return [calls.register(instance), calls.provide(A, instance)];
  }),
  "an underscore in a cluster": story((calls) => {
    const instance = host(1001, { clusterName: "east_1" });
    return [calls.register(instance), calls.provide(A, instance), calls.provideAll(B, [instance])];
  }),
  "a label selector": story((_, calls) => [
    calls.create({ selector: { type: "label", expression: "CONSUMER.label.site = PROVIDER.label.site" } }),
  ]),
  "requests out of place": once((calls) => [
    calls.provide("config-a", ONE),
    calls.subscribe("config-a"),
    calls.query("config-a"),
    grpc(A, "NoSuchRequest"),
    grpc(A, "HealthCheckRequest"),
    grpc(A, "ServerCheckRequest"),
  ]),
  "a fuzzy watch of services": story((calls, _, version) => {
    if (version !== 3) return undefined;
    const watch = (watchType) =>
      grpc(CONSUMER, "NamingFuzzyWatchRequest", {
        namespace: "$NS",
        groupKeyPattern: "$NS>>shop>>ord*",
        watchType,
        receivedGroupKeys: [],
        initializing: true,
      });
    const named = (serviceName) => namingCalls(3, { groupName: "shop", serviceName, ephemeral: false });
    return [
      calls.provide(A, ONE),
      SETTLE,
      watch("WATCH"),
      SETTLE,
      SETTLE,
      pushes(CONSUMER),
      named("order-history").register(ONE),
      named("billing").register(ONE),
      SETTLE,
      pushes(CONSUMER),
      named("order-history").deregister(ONE),
      SETTLE,
      named("order-history").remove(),
      SETTLE,
      pushes(CONSUMER),
      watch("CANCEL_WATCH"),
      SETTLE,
      named("order-mail").register(ONE),
      SETTLE,
      pushes(CONSUMER),
    ];
  }),
};

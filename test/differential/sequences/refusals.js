import { configCalls, namespaceCalls } from "./config-calls.js";
import { host, namingCalls } from "./naming-calls.js";
import { SETTLE } from "./steps.js";

/* Valid calls with one parameter spoiled. Each write has a subject of its own, so no call depends on another. */

const ABSENT = { absent: undefined };
const NAME = { ...ABSENT, blank: "", odd: "a b/c", long: "x".repeat(600) };
const NUMBER = { ...ABSENT, word: "many", negative: -1, huge: 70_000 };
const PAGING = { ...ABSENT, word: "many", negative: -1, zero: 0 };
const FLAG = { word: "perhaps" };
const JSON_TEXT = { ...ABSENT, broken: "{broken" };
const LONG = { long: "x".repeat(600) };
/** Never absent or blank, which would mean the default namespace that all sequences share. */
const NAMESPACE = { odd: "a b/c", long: "x".repeat(600) };

const SPOILERS = Object.entries({
  "namespaceId namespace tenant customNamespaceId": NAMESPACE,
  "serviceName groupName group dataId clusterName clusters cluster clientId": NAME,
  ip: { ...ABSENT, odd: "127.0.0.2 x" },
  "port weight protectThreshold checkPort nid ids": NUMBER,
  "pageNo pageSize": PAGING,
  "enabled healthy ephemeral healthyOnly useInstancePort4Check": FLAG,
  "metadata instances healthChecker beat instance": JSON_TEXT,
  content: { ...ABSENT, blank: " " },
  "type policy": { unknown: "other" },
  "desc appName use effect config_tags configTags namespaceDesc": LONG,
  "namespaceName namespaceShowName": { ...ABSENT, odd: "a@b", ...LONG },
}).flatMap(([names, ways]) =>
  names.split(" ").flatMap((name) => Object.entries(ways).map(([way, value]) => ({ name, way, value }))),
);

/** The objects of a request whose fields can be spoiled. */
function partsOf({ with: given }) {
  return [
    given,
    given.instance,
    given.additionMap,
    given.instances?.[0],
    given.configListenContexts?.[0],
  ].filter((part) => typeof part === "object");
}

function spoiled(step, { name, way, value }) {
  const copy = structuredClone(step);
  const part = partsOf(copy).find((one) => one[name] !== undefined);
  if (!part) return undefined;
  if (value === undefined) delete part[name];
  else part[name] = step.on ? value : String(value);
  return { ...copy, spoiled: `${name} ${way}` };
}

const INSTANCE = host(1001, { metadata: { zone: "a" } });
const DETAILS = { type: "yaml", appName: "shop", desc: "d", tags: "red", use: "u", effect: "e" };
const CLIENT = "naming-a";

/** Each yields the steps that set a subject up, and valid calls about it. */
const SUBJECTS = {
  ephemeral(version, name) {
    const calls = namingCalls(version, { groupName: "shop", serviceName: name });
    const other = { ...INSTANCE, port: 1002 };
    const door = version === 3 ? "/v3/client/ns" : undefined;
    return [
      [calls.register(INSTANCE)],
      [
        calls.register(other, door),
        calls.deregister(INSTANCE, door),
        calls.update(INSTANCE, { weight: 2, enabled: true, metadata: { a: "b" } }),
        calls.patch(INSTANCE, { weight: 2, enabled: true, metadata: { a: "b" } }),
        calls.addMetadata([INSTANCE], { a: "b" }),
        calls.removeMetadata([INSTANCE], { a: "b" }),
        calls.beat(INSTANCE, false),
        calls.beat(INSTANCE, true),
        calls.configure({ protectThreshold: 0.5, metadata: { a: "b" } }),
        calls.describe(),
        calls.find(INSTANCE),
        calls.list("DEFAULT", false),
        // The lists of the whole namespace would show the other subjects.
        ...calls.views(INSTANCE).filter((step) => step.with.serviceName),
        ...calls.clientViews("127.0.0.2:1001#true").slice(0, 1),
        calls.provide(CLIENT, other),
        calls.provideAll(CLIENT, [other]),
        calls.query(CLIENT, "DEFAULT"),
        calls.subscribe(CLIENT, "DEFAULT"),
      ],
    ];
  },
  persistent(version, name) {
    const calls = namingCalls(version, { groupName: "shop", serviceName: name, ephemeral: false });
    const fresh = namingCalls(version, { groupName: "shop", serviceName: `${name}-new`, ephemeral: false });
    return [
      [calls.register(INSTANCE), calls.setCluster("DEFAULT", { type: "NONE" }, {})],
      [
        calls.register({ ...INSTANCE, port: 1002 }),
        calls.deregister(INSTANCE),
        calls.setHealth(INSTANCE, false),
        calls.setCluster("DEFAULT", { type: "TCP" }, { a: "b" }),
        calls.provide(CLIENT, { ...INSTANCE, port: 1002 }),
        calls.remove(),
        fresh.create({ protectThreshold: 0.5, metadata: { a: "b" } }),
      ],
    ];
  },
  config(version, name) {
    const calls = configCalls(version, { group: name, dataId: name });
    const on = "config-a";
    return [
      [calls.publish("one", DETAILS)],
      [
        calls.publish("two", DETAILS),
        calls.remove(),
        calls.removeById(),
        calls.withdrawBeta(),
        calls.get(),
        calls.details(),
        calls.beta(),
        calls.search("accurate"),
        calls.history(),
        ...calls.records(0),
        calls.listeners(),
        calls.write(on, "two", DETAILS),
        calls.erase(on),
        calls.query(on),
        calls.listen(on, ""),
      ],
    ];
  },
  namespace(version, name) {
    const calls = namespaceCalls(version, `$NS-${name}`);
    return [
      [calls.create("Old", "d")],
      [
        namespaceCalls(version, `$NS-${name}-new`).create("New", "d"),
        calls.update("New", "d"),
        calls.remove(),
        calls.describe(),
        calls.exists(),
      ],
    ];
  },
};

/** Every way to spoil every call, as functions of the subject's name. */
function allCases(versions) {
  const seen = new Set();
  return versions.flatMap((version) =>
    Object.values(SUBJECTS).flatMap((subject) =>
      subject(version, "s")[1].flatMap((step, at) =>
        SPOILERS.flatMap((spoiler) => {
          const bad = spoiled(step, spoiler);
          const key = JSON.stringify(bad);
          if (!bad || seen.has(key)) return [];
          seen.add(key);
          const reads = /^GET|Query/.test(step.call);
          return (own) => {
            const name = reads ? `${subject.name}${version}` : own;
            const [setup, calls] = subject(version, name);
            return { name, setup, call: spoiled(calls[at], spoiler) };
          };
        }),
      ),
    ),
  );
}

/** This many seeds in a row try every case once. */
const SEEDS_FOR_ALL = 8;

export function refusals(seed, versions) {
  const cases = allCases(versions)
    .filter((_, at) => at % SEEDS_FOR_ALL === seed % SEEDS_FOR_ALL)
    .map((build, at) => build(`s${at}`));
  const setups = new Map(cases.map(({ name, setup }) => [name, setup]));
  return [...[...setups.values()].flat(), SETTLE, ...cases.map(({ call }) => call)];
}

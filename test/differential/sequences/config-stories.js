import { md5 } from "../../support/config-commands.js";
import { archiveOf, configCalls, namespaceCalls } from "./config-calls.js";
import { grpc, pushes, SETTLE_CONFIG as SETTLE } from "./steps.js";

const [A, LISTENER] = ["config-a", "config-listener"];
const NAME = { group: "shop", dataId: "app.yaml" };

function story(tell, versions = [1, 2, 3]) {
  return (version) =>
    versions.includes(version)
      ? tell(configCalls(version, NAME), namespaceCalls(version), version)
      : undefined;
}

/** The default namespace is shared, so the config's name is the sequence's own. */
function inDefaultNamespace(version, namespace) {
  return configCalls(version, { namespace, group: "shop", dataId: "$NS" });
}

const METADATA_FILE =
  "metadata:\n- {group: shop, dataId: app.yaml, type: yaml, desc: listed, appName: shop}\n- {group: shop, dataId: gone, type: text}\n";

export const CONFIG_STORIES = {
  "an unknown config": story((calls) => [
    calls.get(),
    calls.query(A),
    calls.details(),
    calls.beta(),
    calls.history(),
    ...calls.records(0),
    calls.listeners(),
    calls.remove(),
    calls.removeById(),
    calls.withdrawBeta(),
    calls.erase(A),
    calls.exportAll("exportV2", true),
    calls.publish("one", { casMd5: md5("stale") }),
    SETTLE,
    calls.get(),
    calls.details(),
    calls.search("accurate"),
    calls.history(),
  ]),
  "the life of a namespace": story((calls, namespace, version) => [
    namespace.exists(),
    namespace.describe(),
    namespace.update("Never", "made"),
    calls.importAll(archiveOf({ ...NAME, content: "one" }), "SKIP"),
    namespace.create("First"),
    namespace.create("Again", "twice"),
    namespace.exists(),
    namespace.describe(),
    namespace.update("Second 名", "described"),
    calls.publish("one"),
    namespace.list(),
    configCalls(version, { ...NAME, namespace: "$NS-absent" }).clone(NAME, "SKIP"),
    calls.remove(),
    namespace.remove(),
    namespace.list(),
    namespace.remove(),
  ]),
  "a namespace that was never created": story((calls, namespace) => [
    calls.publish("one"),
    namespace.list(),
    namespace.describe(),
  ]),
  "the default namespace": story((_, __, version) => {
    const [blank, named] = ["", "public"].map((namespace) => inDefaultNamespace(version, namespace));
    return [
      blank.listen(LISTENER, ""),
      named.listen("config-named", ""),
      named.publish("one"),
      SETTLE,
      pushes(LISTENER),
      pushes("config-named"),
      ...[blank, named].flatMap((calls) => [calls.get(), calls.query(A), calls.details(), calls.history()]),
      blank.erase(A),
    ];
  }),
  "a held poll": story(
    (calls) => [
      calls.publish("one"),
      SETTLE,
      { ...calls.poll(md5("one"), { "Long-Pulling-Timeout": "30000" }), held: true },
      SETTLE,
      calls.publish("two"),
      { call: "answer" },
    ],
    [1],
  ),
  "a publish leaves details out": story((calls) => [
    calls.publish("one", { type: "yaml", desc: "d", appName: "shop", tags: "red", use: "u" }),
    calls.publish("two"),
    calls.details(),
  ]),
  "a publish changes nothing": story((calls) => [
    calls.publish("one"),
    calls.publish("one"),
    calls.history(),
  ]),
  "a config with a beta is removed": story(
    (calls) => [
      calls.publish("one"),
      calls.write(A, "two", { betaIps: "127.0.0.1" }),
      SETTLE,
      calls.remove(),
      SETTLE,
      calls.query(A),
      calls.beta(),
    ],
    [1, 3],
  ),
  "history beside a beta": story((calls) => [
    calls.publish("one", { type: "text", desc: "d", use: "u", effect: "e", schema: "s" }),
    calls.publish("two", { type: "text", desc: "d", use: "u", effect: "e", schema: "s" }),
    calls.write(A, "three", { betaIps: "127.0.0.9" }),
    calls.beta(),
    ...calls.records(0),
  ]),
  "a tag is removed": story((calls, _, version) => [
    calls.publish("one"),
    calls.write(A, "two", { tag: "blue" }),
    SETTLE,
    ...(version < 3 ? [calls.get("blue")] : []),
    calls.remove("blue"),
    SETTLE,
    calls.query(A, "blue"),
    calls.query(A),
  ]),
  "an encrypted config": story((calls) => [
    calls.write(A, "c2VjcmV0", { encryptedDataKey: "a2V5" }),
    SETTLE,
    calls.query(A),
    calls.get(),
    calls.details(),
  ]),
  "a beta of another type": story(
    (calls) => [
      calls.publish("one", { type: "text" }),
      calls.write(A, "two: 2", { type: "yaml", betaIps: "127.0.0.1" }),
      SETTLE,
      calls.query(A),
    ],
    [1],
  ),
  archives: story(
    (calls, namespace) => [
      namespace.create("Throwaway"),
      calls.importAll(
        { "shop/app.yaml": "a: 1", "shop/unlisted": "x", ".metadata.yml": METADATA_FILE },
        "ABORT",
      ),
      calls.details(),
      calls.exportAll("exportV2"),
      calls.exportAll("export"),
      calls.importAll({ "shop/app.yaml": "a: 2", ".metadata.yml": "metadata: []" }, "ABORT"),
      { ...calls.clone(NAME, "SKIP"), json: [] },
    ],
    [1, 3],
  ),
  "an archive of Nacos 1": story(
    (calls, namespace, version) => [
      namespace.create("Throwaway"),
      calls.importAll(
        { "shop/db.properties": "a=1", stray: "x", ".meta.yml": "shop.db~properties.app=bank\r\n" },
        "ABORT",
      ),
      ...(version === 1 ? [calls.exportAll("export"), calls.importAll({}, "ABORT")] : []),
    ],
    [1, 3],
  ),
  "a clone": story(
    (calls, namespace, version) => {
      const copy = { group: "copies", dataId: "app.yaml" };
      return [
        namespace.create("Throwaway"),
        calls.publish("one", { tags: "red" }),
        calls.clone(copy, "ABORT"),
        configCalls(version, copy).details(),
      ];
    },
    [1, 3],
  ),
  "an import meets a config": story(
    (calls, namespace) => [
      namespace.create("Throwaway"),
      calls.publish("one"),
      ...["SKIP", "ABORT", "OVERWRITE"].flatMap((policy) => [
        calls.importAll(archiveOf({ ...NAME, content: policy }), policy),
        SETTLE,
        calls.get(),
      ]),
    ],
    [1, 3],
  ),
  "a fuzzy watch of configs": story(
    (calls) => {
      const watch = (watchType) =>
        grpc(LISTENER, "ConfigFuzzyWatchRequest", {
          groupKeyPattern: "$NS>>shop>>app*",
          watchType,
          receivedGroupKeys: [],
          initializing: true,
        });
      const named = (dataId) => configCalls(3, { group: "shop", dataId });
      const then = (...steps) => [...steps, SETTLE, SETTLE, SETTLE, pushes(LISTENER)];
      return [
        ...then(calls.publish("one")),
        ...then(watch("WATCH")),
        ...then(named("app.json").publish("{}"), named("db").publish("x")),
        ...then(calls.publish("two")),
        ...then(calls.remove()),
        ...then(watch("CANCEL_WATCH"), SETTLE, named("app.xml").publish("<a/>")),
      ];
    },
    [3],
  ),
  locks: story(() => {
    const lock = (on, lockOperationEnum, fields) =>
      grpc(on, "LockOperationRequest", {
        lockOperationEnum,
        lockInstance: { key: "$NS", lockType: "NACOS_LOCK", expiredTime: 60_000, ...fields },
      });
    return [
      lock("lock-a", "ACQUIRE"),
      lock("lock-a", "ACQUIRE"),
      lock("lock-b", "ACQUIRE"),
      lock("lock-b", "RELEASE"),
      lock("lock-b", "RELEASE"),
      lock("lock-b", "ACQUIRE", { expiredTime: -1 }),
      lock("lock-a", "ACQUIRE"),
      lock("lock-a", "RELEASE"),
      lock("lock-a", "ACQUIRE", { lockType: "OTHER" }),
    ];
  }, [3]),
};

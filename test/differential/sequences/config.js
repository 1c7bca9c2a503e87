import { md5 } from "../../support/config-commands.js";
import { archiveOf, configCalls, namespaceCalls } from "./config-calls.js";
import { pushes, SETTLE_CONFIG } from "./steps.js";

const NAMES = [
  { group: "DEFAULT_GROUP", dataId: "app.yaml" },
  { group: "DEFAULT_GROUP", dataId: "db.properties" },
  { group: "shop", dataId: "app.yaml" },
];
const CONTENTS = ["a: 1\n", " padded \r\n", "名字=值 🙂", '{"q":"a+b&c=%20"}'];
const LISTENER = "config-listener";
const WRITER = "config-writer";
const ROUNDS = 22;

/** `grays` holds a content only for the version that this client is served. */
function servedMd5({ content, grays }) {
  const served = grays.get("beta") ?? content;
  return served ? md5(served) : "";
}

/** A random walk over a few configs. As in naming, it stays clear of the deliberate differences. */
export function configWalk(chance, versions) {
  const configs = NAMES.map((name) => ({ name, content: undefined, grays: new Map(), listening: true }));
  let written = 0;
  const newContent = () => `${++written} ${chance.pick(CONTENTS)}`;
  const details = ({ dataId }) => ({
    type: dataId.split(".")[1],
    appName: chance.pick(["shop", "bank"]),
    desc: chance.pick(["for 订单", "plain"]),
    tags: chance.pick(["red", "red,blue"]),
    use: "use",
    effect: "effect",
    schema: "schema",
  });
  const publish = (calls, ...given) =>
    chance.odds(0.4) ? calls.write(WRITER, ...given) : calls.publish(...given);

  function write(config, version) {
    const calls = configCalls(version, config.name);
    const replace = (condition) => {
      config.content = newContent();
      return [publish(calls, config.content, { ...details(config.name), ...condition })];
    };
    if (config.content === undefined) return replace();
    const publishGray = (name, rule) => {
      const content = newContent();
      config.grays.set(name, rule.betaIps?.includes("127.0.0.1") ? content : undefined);
      return [publish(calls, content, { ...details(config.name), ...rule })];
    };
    const remove = () => {
      config.content = undefined;
      return [chance.pick([calls.remove(), calls.removeById(), calls.erase(WRITER)])];
    };
    const withdraw = () => {
      const gray = chance.pick([...config.grays.keys()]);
      config.grays.delete(gray);
      return [gray === "beta" && chance.odds(0.7) ? calls.withdrawBeta() : calls.erase(WRITER, gray)];
    };
    const copy = { group: "copies", dataId: `${++written}.txt` };
    return chance.pick([
      () => replace(),
      () => replace({ casMd5: md5(config.content) }),
      () => [publish(calls, newContent(), { ...details(config.name), casMd5: md5("stale") })],
      () => publishGray("beta", { betaIps: chance.pick(["127.0.0.1", "127.0.0.9", "127.0.0.9,127.0.0.1"]) }),
      () => publishGray("tag_blue", { tag: "blue" }),
      config.grays.size > 0 ? withdraw : remove,
      config.grays.size > 0 ? withdraw : remove,
      () => {
        config.listening = chance.odds(0.6);
        return [calls.listen(LISTENER, servedMd5(config), config.listening)];
      },
      () => [calls.clone(copy, chance.pick(["SKIP", "ABORT"]))],
      () => [
        calls.importAll(
          archiveOf({ ...copy, content: newContent() }),
          chance.pick(["SKIP", "ABORT", "OVERWRITE"]),
        ),
      ],
    ])();
  }

  function read(config, version) {
    const calls = configCalls(version, config.name);
    const searching = (name) => configCalls(version, { group: "", dataId: "", ...name });
    const tag = chance.pick([undefined, undefined, "blue"]);
    const held = config.content ? md5(config.content) : "";
    return chance.pick([
      calls.get(version < 3 ? tag : undefined),
      calls.query(LISTENER, tag),
      calls.details(),
      calls.beta(),
      calls.search("accurate"),
      searching({ dataId: chance.pick(["*.yaml", "app", "*p*"]) }).search("blur"),
      searching().search(chance.pick(["blur", "accurate"]), chance.pick([{}, { appName: "shop" }])),
      searching({ group: config.name.group }).search("accurate", { tags: "blue" }),
      ...(version > 1 ? [searching().search("blur", { content: "*1*" })] : []),
      calls.exportAll(chance.pick(["export", "exportV2"]), config.content && chance.odds(0.5)),
      calls.history(chance.pick([{}, { pageNo: 2, pageSize: 1 }])),
      ...(config.content ? calls.records(0) : []),
      calls.ofNamespace(),
      calls.listeners(),
      calls.listensOf("127.0.0.1"),
      namespaceCalls(version).describe(),
      ...(version < 3
        ? [
            calls.poll(
              held,
              chance.pick([
                {},
                { "Long-Pulling-Timeout": "30000", "Long-Pulling-Timeout-No-Hangup": "true" },
              ]),
            ),
          ]
        : []),
    ]);
  }

  const steps = [namespaceCalls(versions[0]).create("Throwaway", "of one sequence")];
  steps.push(...configs.map(({ name }) => configCalls(versions[0], name).listen(LISTENER, "")));
  for (let round = 0; round < ROUNDS; round++) {
    const config = chance.pick(configs);
    const before = servedMd5(config);
    steps.push(...write(config, chance.pick(versions)), SETTLE_CONFIG);
    const unaffected = servedMd5(config) === before;
    steps.push({ ...pushes(LISTENER), unaffected });
    // As an SDK does: it is told what changed, and then listens with what it has fetched.
    if (config.listening && !unaffected)
      steps.push(
        ...[before, servedMd5(config)].map((held) => configCalls(1, config.name).listen(LISTENER, held)),
      );
    for (const subject of [config, config, chance.pick(configs)])
      steps.push(read(subject, chance.pick(versions)));
  }
  return steps;
}

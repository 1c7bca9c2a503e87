import { createHash } from "node:crypto";
import * as assert from "uvu/assert";
import { Connection } from "#src/client/index.js";
import { GROUP, listen, publish, read, told } from "./support/checks.js";
import { SDK_IP } from "./support/java.js";
import { atOnce } from "./support/nodes.js";
import { connected } from "./support/sdk.js";
import { interopSuite } from "./support/suite.js";

const { eachSdk, allSdks, run } = interopSuite("configs on one node", { since: "1.4" });

const md5 = (content) => createHash("md5").update(content).digest("hex");

function served(config, dataId, content, group) {
  return atOnce(async () => assert.is(await read(config, dataId, group), content));
}

/** ConfigService has no method that starts or ends a gray release. */
async function asOperator(address, type, body) {
  const connection = await Connection.open(address, { module: "config" });
  try {
    await connection.request(type, { group: GROUP, tenant: "", ...body });
  } finally {
    await connection.close();
  }
}

eachSdk("content is read back exactly until it is removed", async ({ sdk, address, name }) => {
  const config = await sdk.config(address);
  await served(config, name, null);

  for (const content of ['\uFEFF  greeting: "你好 🚀"\r\n\tpath: C:\\temp \n\n', "line\n".repeat(200_000)]) {
    assert.is(await config.publishConfig(name, GROUP, content, "yaml"), true);
    await served(config, name, content);
  }

  assert.is(await config.removeConfig(name, GROUP), true);
  await served(config, name, null);
});

eachSdk("a listener is told of creation, each change and removal", async ({ sdk, address, name }) => {
  const [writer, reader] = await Promise.all([1, 2].map(() => sdk.config(address)));
  const listener = await listen(sdk, reader, name);
  for (const content of ["one", "two", "three"]) {
    await publish(writer, name, content);
    await told(listener, content);
  }
  await writer.removeConfig(name, GROUP);
  await told(listener, null);
  assert.equal(listener.events, ["one", "two", "three", null]);
});

eachSdk(
  "compare-and-set lets one of two rivals through",
  async ({ sdk, address, name }) => {
    const rivals = await Promise.all([1, 2].map(() => sdk.config(address)));
    await publish(rivals[0], name, "base");

    const won = await Promise.all(
      rivals.map((config, index) => config.publishConfigCas(name, GROUP, `rival ${index}`, md5("base"))),
    );
    assert.equal(won.toSorted(), [false, true]);
    await served(rivals[0], name, `rival ${won.indexOf(true)}`);
  },
  { since: "2.0" },
);

eachSdk("groups and namespaces keep configs of one name apart", async ({ sdk, address, name }) => {
  const [config, staging] = await Promise.all([
    sdk.config(address),
    sdk.config(address, { namespace: name }),
  ]);
  const listener = await listen(sdk, staging, name);
  for (const content of ["draft", "staging"]) {
    await publish(staging, name, content);
    await told(listener, content);
  }
  await publish(config, name, "default");
  await publish(config, name, "billing", "billing");

  await served(config, name, "default");
  await served(config, name, "billing", "billing");
  await served(staging, name, "staging");
});

eachSdk("a beta reaches the listed addresses only, until it is abandoned", async ({ sdk, address, name }) => {
  const config = await sdk.config(address);
  const listener = await listen(sdk, config, name);
  const beta = (content, betaIps) =>
    asOperator(address, "ConfigPublishRequest", { dataId: name, content, additionMap: { betaIps } });

  await beta("for another", "127.0.0.2");
  await publish(config, name, "main");
  await told(listener, "main");

  await beta("for this one", `127.0.0.2,${SDK_IP}`);
  await told(listener, "for this one");
  await served(config, name, "for this one");

  await asOperator(address, "ConfigRemoveRequest", { dataId: name, tag: "beta" });
  await told(listener, "main");
  assert.equal(listener.events, ["main", "for this one", "main"]);
});

eachSdk(
  "a tagged version reaches only the connections labelled with its tag",
  async ({ sdk, address, name }) => {
    const plain = await sdk.config(address);
    const canary = await sdk.config(address, { "nacos.app.conn.labels": "Vipserver-Tag=canary" });
    const listener = await listen(sdk, canary, name);
    await publish(plain, name, "main");
    await told(listener, "main");

    await asOperator(address, "ConfigPublishRequest", {
      dataId: name,
      content: "gray",
      additionMap: { tag: "canary" },
    });
    await told(listener, "gray");
    await served(plain, name, "main");
  },
  { since: "2.5" },
);

allSdks('listeners in "" and in "public" hear of the same config', async ({ sdks, address, name }) => {
  const configs = [];
  const listeners = [];
  for (const sdk of sdks) {
    for (const namespace of ["", "public"]) {
      configs.push(await sdk.config(address, { namespace }));
      listeners.push(await listen(sdk, configs.at(-1), name));
    }
  }
  for (const [index, config] of configs.entries()) {
    await publish(config, name, `from ${index}`);
    for (const listener of listeners) await told(listener, `from ${index}`);
  }
});

allSdks("configs survive a crash, and listeners resume", async ({ sdks, nodes: [node], name }) => {
  const configs = await Promise.all(sdks.map((sdk) => sdk.config(node.address)));
  const listeners = await Promise.all(sdks.map((sdk, index) => listen(sdk, configs[index], name)));
  await publish(configs[0], name, "before");
  for (const listener of listeners) await told(listener, "before");
  // Nobody reads this one yet, so no SDK has a snapshot to fall back on.
  await publish(configs[0], `${name}-unread`, "durable");

  await node.restart("SIGKILL");

  const writer = await sdks[0].config(node.address);
  for (const content of ["after", "and again"]) {
    await publish(writer, name, content);
    for (const listener of listeners) await told(listener, content);
  }
  for (const config of configs) await served(await connected(config), `${name}-unread`, "durable");
});

run();

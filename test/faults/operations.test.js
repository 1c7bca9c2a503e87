import { renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { adminOf, muster, Roamer } from "../operations/support.js";
import { startTarget } from "../probes/support.js";
import { freePorts } from "../support/ports.js";
import { CLUSTER_ENV, ServerProcess } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";
import { createAuthority } from "../support/tls-certificates.js";
import { withClient } from "./requests.js";
import { patiently } from "./rig.js";

const FAKE_DNS = fileURLToPath(new URL("operations-dns.cjs", import.meta.url));

/** Hands `body` a way to make nodes, which are killed afterwards. A failure shows their logs. */
function scenario(promise, body) {
  test(promise, async () => {
    const made = [];
    const makeNode = (port, flags = [], env = {}) => {
      made.push(
        new ServerProcess({ port, flags, env: { ...CLUSTER_ENV, MUSTER_PLACEMENT: "single", ...env } }),
      );
      return made.at(-1);
    };
    try {
      await body(makeNode, await freePorts(5));
    } catch (error) {
      for (const { address, output } of made) console.error(`--- ${address}\n${output.slice(-3000)}`);
      throw error;
    } finally {
      await Promise.all(made.map((node) => node.child && node.stop("SIGKILL")));
    }
  });
}

const start = (nodes) => Promise.all(nodes.map((node) => node.spawn().ready()));
const addressesOf = (nodes) => nodes.map(({ address }) => address);
const listOf = (ports) => ports.map((port) => `127.0.0.1:${port}`).join();
const logs = (node, pattern) => patiently(() => assert.match(node.output, pattern));
const publish = (node, content) =>
  patiently(() => withClient(node, (client) => client.publish("app", content)));
const read = (node) => patiently(() => withClient(node, (client) => client.read("app")));

function replaceFile(path, text) {
  writeFileSync(`${path}.new`, text);
  renameSync(`${path}.new`, path);
}

/** Waits until each of these nodes sees just as many members, all of them up and voting. */
function settled(nodes) {
  return patiently(async () => {
    for (const node of nodes) {
      const status = await adminOf(node).status();
      assert.equal(
        status.nodes.map(({ state, voter }) => [state, voter]),
        nodes.map(() => ["up", true]),
      );
    }
  });
}

scenario(
  "a rolling restart unlists no instance, loses no write, and ends with connections spread",
  async (makeNode, free) => {
    const ports = free.slice(0, 3);
    const nodes = await start(
      ports.map((port) =>
        makeNode(port, [
          "--members",
          listOf(ports),
          "--rebalance-ms",
          1000,
          "--placement",
          "spread",
          "--acceptors",
          2,
        ]),
      ),
    );
    await settled(nodes);
    const addresses = addressesOf(nodes);
    const providers = await Promise.all(
      Array.from({ length: 45 }, (_, index) => {
        const request = {
          serviceName: "orders",
          type: "registerInstance",
          instance: { ip: "127.0.0.1", port: index + 1 },
        };
        // The Java SDK registers again only at its next sweep.
        const redo = (connection) => sleep(300).then(() => connection.request("InstanceRequest", request));
        return new Roamer(addresses, { redo, obeys: index % 9 !== 0 }).start(addresses[index % 3]);
      }),
    );
    for (const node of nodes)
      await patiently(() =>
        withClient(node, async (client) => assert.is((await client.hosts("orders")).length, 45)),
      );

    const sizesSeen = new Set();
    const see = ({ serviceInfo }) => serviceInfo && sizesSeen.add(serviceInfo.hosts.length);
    const subscriber = {
      redo: (connection) =>
        connection.request("SubscribeServiceRequest", { serviceName: "orders", subscribe: true }).then(see),
      onPush: ({ body }) => see(body),
    };
    const subscribers = await Promise.all(
      addresses.map((address) => new Roamer(addresses, subscriber).start(address)),
    );
    const acknowledged = [];
    let rolling = true;
    const writers = subscribers.map(async (client, writer) => {
      for (let count = 0; rolling; count++) {
        const config = { dataId: `w${writer}-${count}`, group: "DEFAULT_GROUP", content: "kept" };
        await client.connection.request("ConfigPublishRequest", config).then(
          () => acknowledged.push(config.dataId),
          () => {},
        );
        await sleep(100);
      }
    });

    try {
      for (const node of nodes) {
        const writtenBefore = acknowledged.length;
        assert.is(await node.stop(), 0);
        await node.spawn().ready();
        await patiently(() => assert.ok(acknowledged.length > writtenBefore));
      }
      await patiently(async () => {
        const counts = (await adminOf(nodes[0]).status()).nodes.map(({ connections }) => connections);
        assert.ok(Math.min(...counts) > 0 && Math.max(...counts) <= 24, `connections: ${counts}`);
      });
    } finally {
      rolling = false;
      await Promise.all(writers);
      await Promise.all(subscribers.map((client) => client.close()));
      await Promise.all(providers.map((client) => client.close()));
    }
    assert.equal([...sizesSeen], [45]);
    const contents = await withClient(nodes[0], async (client) => {
      await client.connect();
      return Promise.all(acknowledged.map((dataId) => client.read(dataId)));
    });
    assert.equal([...new Set(contents)], ["kept"]);
  },
);

scenario(
  "nodes found through DNS keep their cluster when one, and then all, return at new addresses",
  async (makeNode, [port]) => {
    const names = join(temporaryDirectory(), "names.json");
    const env = { TEST_NAMES: names, NODE_OPTIONS: `--require ${JSON.stringify(FAKE_DNS)}` };
    const nodes = [0, 1, 2].map(() => makeNode(port, [], env));
    /** Returns the records that say where the nodes now are. */
    const place = (...subnets) => {
      const hosts = subnets.map((subnet, index) => `127.0.${subnet}.${index + 1}`);
      nodes.forEach((node, index) => {
        node.address = `${hosts[index]}:${port}`;
        node.flags = [
          "--host",
          hosts[index],
          "--advertise",
          `n${index}.test:${port}`,
          "--members-dns",
          "muster.test",
          "--expected-members",
          3,
        ];
      });
      return {
        "muster.test": hosts,
        ...Object.fromEntries(hosts.map((host, index) => [`n${index}.test`, [host]])),
      };
    };

    const records = place(1, 1, 1);
    replaceFile(names, JSON.stringify({ ...records, "muster.test": records["muster.test"].slice(0, 1) }));
    for (const node of nodes) node.spawn();
    const early = await patiently(() => adminOf(nodes[0]).status());
    assert.equal([early.clusterId, early.nodes[0].state], [null, "starting"]);
    replaceFile(names, JSON.stringify(records));
    await publish(nodes[0], "before");
    await settled(nodes);
    const { clusterId } = await adminOf(nodes[0]).status();

    await nodes[0].stop("SIGKILL");
    replaceFile(names, JSON.stringify({ ...records, "muster.test": undefined, "n0.test": undefined }));
    const oneMoved = place(2, 1, 1);
    await logs(nodes[0].spawn(), /cannot use the member list/);
    await publish(nodes[1], "while one was away");
    replaceFile(names, JSON.stringify(oneMoved));
    await settled(nodes);
    assert.is(await read(nodes[0]), "while one was away");
    await publish(nodes[0], "before");

    await Promise.all(nodes.map((node) => node.stop("SIGKILL")));
    replaceFile(names, "{}");
    const moved = place(3, 3, 3);
    for (const node of nodes) node.spawn();
    for (const node of nodes) await logs(node, /cannot use the member list/);
    replaceFile(names, JSON.stringify(moved));
    assert.is(await read(nodes[1]), "before");
    await publish(nodes[2], "after");
    await settled(nodes);
    assert.is((await adminOf(nodes[2]).status()).clusterId, clusterId);
  },
);

scenario("a standalone node keeps its cluster and its data at a new address", async (makeNode, [port]) => {
  const [node] = await start([makeNode(port)]);
  await publish(node, "before");
  const { clusterId } = await adminOf(node).status();
  await node.stop("SIGKILL");
  Object.assign(node, { address: `127.0.2.1:${port}`, flags: ["--host", "127.0.2.1"] });
  await start([node]);
  assert.is(await read(node), "before");
  await publish(node, "after");
  const status = await adminOf(node).status();
  assert.equal([status.clusterId, addressesOf(status.nodes)], [clusterId, [node.address]]);
});

scenario(
  "nodes found through an address server need it no more, and one left alone reads configs when told to",
  async (makeNode, [first, second]) => {
    const server = await startTarget((_request, response) => response.end(listOf([first, second])));
    const flags = ["--address-server", `http://127.0.0.1:${server.port}/list`, "--expected-members", 2];
    const [a, b] = await start([first, second].map((port) => makeNode(port, flags)));
    await publish(a, "kept");
    await server.close();
    await b.restart("SIGKILL");
    await logs(b, /ECONNREFUSED.*cannot use the member list/);
    assert.is(await read(b), "kept");

    await a.stop("SIGKILL");
    const cluster = (...args) => muster("cluster", ...args, "--address", b.address);
    const readOnce = () => withClient(b, (client) => client.read("app")).catch(({ message }) => message);
    await patiently(async () => assert.match(await readOnce(), /leader/));
    assert.is((await cluster("stale-reads", "on")).code, 0);
    assert.is(await readOnce(), "kept");
    assert.is((await cluster("stale-reads", "off")).code, 0);
    assert.match(await readOnce(), /leader/);
  },
);

scenario(
  "cluster.conf and the commands take a cluster from three nodes to five and back",
  async (makeNode, ports) => {
    const conf = join(temporaryDirectory(), "cluster.conf");
    const list = (nodes) => replaceFile(conf, `\uFEFF# nodes\r\n${addressesOf(nodes).join("\r\n")}\r\n`);
    const [a, b, c] = ports.slice(0, 3).map((port) => makeNode(port, ["--cluster-conf", conf]));
    const [d, e] = ports.slice(3).map((port) => makeNode(port, ["--expected-members", 0]).spawn());
    const cluster = (...args) => muster("cluster", ...args, "--address", a.address);
    list([a, b, c]);
    await start([a, b, c]);
    await publish(a, "kept");

    replaceFile(conf, `${a.address}\n${b.address}x\n`);
    await logs(a, /line 2: .*cannot use the member list; nothing has changed/);
    list([a, b, c, d]);
    await d.ready();
    await patiently(async () => assert.is((await cluster("add", e.address)).code, 0));
    await settled([a, b, c, d, e]);

    list([a, d, e]);
    await logs(a, new RegExp(`muster cluster remove ${b.address}`));
    await settled([a, b, c, d, e]);
    await adminOf(a).transferLeader(b.address);
    await c.stop("SIGKILL");
    for (const node of [b, c]) assert.match((await cluster("remove", node.address)).output, /is removed/);
    await settled([a, d, e]);
    assert.is(await read(e), "kept");
    await logs(b, /this node was removed/);

    const stayer = await new Roamer(addressesOf([e, a]), { obeys: false }).start(e.address);
    await adminOf(a).remove(e.address);
    await patiently(() => assert.is(stayer.connection.address, a.address));
    await stayer.close();
  },
);

scenario(
  "a survivor is recovered only when told twice, and strangers are refused on both sides",
  async (makeNode, free) => {
    const ports = free.slice(0, 3);
    const [a, b, c] = await start(ports.map((port) => makeNode(port, ["--members", listOf(ports)])));
    await publish(a, "kept");
    const { clusterId } = await adminOf(a).status();
    const recover = (...flags) => muster("cluster", "recover", "--data-dir", a.dataDir, ...flags);

    assert.match((await recover("--confirm", clusterId)).output, /another node is using it/);
    await Promise.all([a.stop("SIGKILL"), c.stop("SIGKILL")]);
    assert.match((await recover("--confirm", clusterId)).output, `other members still run (${b.address})`);
    await b.stop("SIGKILL");
    const { tlsCert, tlsKey } = createAuthority().issue("b").options;
    const secured = makeNode(b.port, [
      "--tls-cert",
      tlsCert,
      "--tls-key",
      tlsKey,
      "--tls-ports",
      "http",
    ]).spawn();
    await logs(secured, /Muster is listening/);
    assert.match((await recover("--confirm", clusterId)).output, `other members still run (${b.address})`);
    await secured.stop("SIGKILL");
    const plan = await recover("--confirm", "yes");
    assert.equal(
      [plan.code, plan.output.includes(`Nothing has changed. To go ahead, add: --confirm ${clusterId}`)],
      [1, true],
    );
    assert.is((await recover("--confirm", clusterId)).code, 0);

    c.dataDir = temporaryDirectory();
    const stranger = makeNode(free[3], ["--members", a.address], {
      MUSTER_CLUSTER_SECRET: "not the secret of this cluster",
    });
    for (const node of [a, b, c, stranger]) node.spawn();
    await settled([a, c]);
    assert.is(await read(c), "kept");
    await publish(c, "after");
    for (const node of [a, b]) await logs(node, /belongs to cluster \w+, and/);
    for (const node of [a, stranger]) await logs(node, /different values of MUSTER_CLUSTER_SECRET/);
  },
);

test.run();

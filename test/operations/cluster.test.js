import { spawn } from "node:child_process";
import { once } from "node:events";
import { suite } from "uvu";
import * as assert from "uvu/assert";
import { httpOf } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { MUSTER } from "../support/process.js";
import { adminOf, muster, Roamer } from "./support.js";

/* One `muster dev` cluster, worked as an operator would. */

const test = suite("cluster administration");
let dev;
let nodes;
let addresses;

const cluster = (...args) => muster("cluster", ...args, "--address", addresses[0]);
const httpAt = ({ address }) => httpOf({ address, settings: { contextPath: "/nacos" } });
const statusOf = async ({ address }) =>
  (await adminOf(nodes[0]).status()).nodes.find((node) => node.address === address);
const leader = async () => (await adminOf(nodes[0]).status()).nodes.find(({ role }) => role === "leader");

test.before(async () => {
  dev = spawn(process.execPath, [MUSTER, "dev", "--nodes", "3", "--port", "0"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  process.on("exit", () => dev.kill("SIGKILL"));
  const [greeting] = await once(dev.stdout, "data");
  addresses = /ready at (\S+)/.exec(greeting)[1].split(",");
  nodes = addresses.map((address) => ({ address }));
  await eventually(async () =>
    assert.equal(
      (await adminOf(nodes[0]).status()).nodes.map(({ state }) => state),
      ["up", "up", "up"],
    ),
  );
});

test.after(() => dev.kill("SIGKILL"));

test("status shows every node, in our form and in Nacos's", async () => {
  const { code, output } = await cluster("status");
  assert.is(code, 0);
  for (const address of addresses) assert.match(output, new RegExp(`${address} +up +(leader|follower)`));
  assert.match(output, "3 of 3 voters answer; 1 more may fail");
  const { json } = await httpAt(nodes[1])("GET /v1/core/cluster/nodes", { keyword: addresses[2] });
  assert.equal(
    json.data.map(({ address, state }) => [address, state]),
    [[addresses[2], "UP"]],
  );
});

test("leadership goes to the node named, and an unknown name is refused with the members", async () => {
  const { address: old } = await leader();
  const heir = addresses.find((address) => address !== old);
  assert.equal(await cluster("transfer-leader", heir), { code: 0, output: `${heir} leads.\n` });
  const { code, output } = await cluster("remove", "nobody:1");
  assert.equal(
    [code, output.includes(heir), /no member has the id or address/.test(output)],
    [1, true, true],
  );
});

test("any node lists the subscribers, clients and config listeners of all", async () => {
  const config = { dataId: "app", group: "G" };
  const redo = async (connection) => {
    await connection.request("SubscribeServiceRequest", { serviceName: "orders", subscribe: true });
    await connection.request("ConfigBatchListenRequest", {
      listen: true,
      configListenContexts: [{ ...config, md5: "" }],
    });
  };
  const clients = await Promise.all(
    addresses.map((address) => new Roamer(addresses, { redo }).start(address)),
  );
  const ids = clients.map(({ connection }) => connection.id);
  const http = httpAt(nodes[0]);
  assert.is((await http("GET /v1/ns/service/subscribers", { serviceName: "orders" })).json.count, 3);
  assert.equal((await http("GET /v2/ns/client/list")).json.data.sort(), ids.toSorted());
  assert.is(
    (await http("GET /v2/ns/client/subscribe/list", { clientId: ids[2] })).json.data[0].serviceName,
    "orders",
  );
  await clients[0].close();
  const { json } = await http("GET /v1/cs/configs/listener", config);
  assert.equal(Object.keys(json.lisentersGroupkeyStatus), ["127.0.0.1"]);
  await Promise.all(clients.map((client) => client.close()));
});

test("a drained leader gives up its role and clients, serves them until they go, and can return", async () => {
  const node = await leader();
  const obedient = await new Roamer(addresses).start(node.address);
  const stubborn = await new Roamer(addresses, { obeys: false }).start(node.address);
  const servedWhileDraining = once(stubborn.connection, "reset").then(() =>
    stubborn.connection.request("ServiceQueryRequest", { serviceName: "orders" }),
  );
  const readiness = async () => (await httpAt(node)("GET /v1/console/health/readiness")).status;

  assert.is((await cluster("drain", node.id)).code, 0);
  const { state, role, connections } = await statusOf(node);
  assert.equal([state, role, connections, await readiness()], ["draining", "follower", 0, 503]);
  assert.equal((await servedWhileDraining).serviceInfo.hosts, []);
  await eventually(() => assert.equal([obedient.moves, stubborn.moves], [1, 1]));
  assert.match((await cluster("transfer-leader", node.address)).output, /is draining/);

  assert.is((await cluster("drain", node.address, "--undo")).code, 0);
  assert.is(await readiness(), 200);
  await Promise.all([obedient.close(), stubborn.close()]);
});

test("an interrupt stops the whole cluster cleanly, though a client has nowhere to go", async () => {
  const client = await new Roamer(addresses, { obeys: false }).start(addresses[0]);
  client.connection.removeAllListeners("close");
  dev.kill("SIGINT");
  assert.equal(await once(dev, "exit"), [0, null]);
  await client.close();
});

test.run();

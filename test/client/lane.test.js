import fc from "fast-check";
import { pack } from "msgpackr";
import { Connection } from "muster-registry/client";
import * as assert from "uvu/assert";
import { DeltaBases } from "#src/client/deltas.js";
import { LeanTransport } from "#src/load/lean-transport.js";
import { applyDelta, encodeDelta } from "#src/wire/delta.js";
import { encodeHosts } from "#src/wire/hosts.js";
import { decodeBatch } from "#src/wire/lane.js";
import { encodePayload } from "#src/wire/payload.js";
import { ADMIN_PASSWORD, createUser, logIn, passwordOf, WITH_LOGIN } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { at, becomes, closeClients, failure, newClient, ports } from "./support.js";

const test = suite("the stream lane");
let server;
test.before(async () => {
  server = await startTestServer({ pushRetryMs: 20 });
});
test.after(async () => {
  await closeClients();
  await server.stop();
});

/** A connection on the lane, with its stream laid bare as `raw`. */
async function open(options) {
  let raw;
  class Bare extends LeanTransport {
    openStream(method) {
      raw = super.openStream(method);
      return raw;
    }
  }
  const connection = await Connection.open(server.address, {
    lane: true,
    timeoutMs: 20_000,
    carrier: Bare,
    ...options,
  });
  assert.ok(connection.lane);
  return Object.assign(connection, { raw });
}

test("each request of a batch gets the answer that a call of its own would", async () => {
  const [lane, stock] = [await open(), await Connection.open(server.address)];
  const requests = [
    ["InstanceRequest", { type: "registerInstance", serviceName: "a", instance: at(1) }],
    ["InstanceRequest", { type: "registerInstance", serviceName: "a", instance: at(-1) }],
    ["InstanceRequest", Buffer.from("{not json")],
    ["InstanceRequest", Buffer.from([0xff])],
    ["NoSuchRequest", {}],
    ["ConfigQueryRequest", { group: "g", dataId: "absent" }],
  ];
  const answers = (connection) => Promise.all(requests.map((request) => connection.send(...request)));
  let batches = 0;
  const { write } = lane.raw;
  lane.raw.write = (bytes) => write(bytes, batches++);
  const onLane = await answers(lane);
  assert.equal(onLane, await answers(stock));
  assert.equal(
    onLane.map(({ body }) => body.errorCode),
    [0, 400, 502, 502, 302, 300],
  );
  assert.is(batches, 1);
});

test("more requests than may be unanswered at once, and large ones, are all served", async () => {
  const connection = await open();
  const replies = await Promise.all(
    Array.from({ length: 9000 }, () => connection.request("HealthCheckRequest")),
  );
  assert.ok(replies.every(({ success }) => success));
  const key = { group: "g", dataId: "large" };
  for (const content of ["é".repeat(400_000), "é".repeat(900_000)]) {
    await connection.request("ConfigPublishRequest", { ...key, content });
    assert.ok((await connection.request("ConfigQueryRequest", key)).content === content);
  }
});

test("what is not a flat batch is refused, and closes only its own connection", async () => {
  const tooMany = Array.from({ length: 1025 }, () => [1, "T", "{}"]).flat();
  const values = [{}, [1, "T"], [1, "T", {}], [1, "T", new Date(0)], ["1", "T", "{}"], [1, "T", 2], tooMany];
  const bad = [
    ...values.map((value) => pack(value)),
    ...["", "ddffffffff", "9301a154c6ffffffff"].map((hex) => Buffer.from(hex, "hex")),
  ];
  for (const bytes of bad) assert.throws(() => decodeBatch(bytes));
  const [sender, bystander] = [await open(), await open()];
  sender.raw.write(encodePayload("LaneRequests", bad[2]));
  assert.is(await sender.closed, "closed-by-server");
  assert.is((await failure(sender.request("HealthCheckRequest"))).code, "closed");
  await bystander.request("HealthCheckRequest");
});

test("a change to a large list is pushed small, and whole again after a failed ack", async () => {
  const { naming } = newClient({ servers: server.address });
  await naming.register(
    "big",
    Array.from({ length: 200 }, (_, port) => at(port)),
  );
  const subscriber = await open({ manualAcks: true });
  const pushes = [];
  const sizes = [];
  subscriber.on("push", (push) => pushes.push(push));
  subscriber.raw.on(
    "data",
    (bytes) => bytes.includes("NotifySubscriberDeltaRequest") && sizes.push(bytes.length),
  );
  await subscriber.request("SubscribeServiceRequest", { serviceName: "big", subscribe: true });
  const pushed = async (count) => {
    await becomes(() => pushes.length, count);
    const { serviceInfo } = await subscriber.request("ServiceQueryRequest", { serviceName: "big" });
    assert.equal(pushes.at(-1).body.serviceInfo.hosts, serviceInfo.hosts);
    return pushes.at(-1);
  };
  (await pushed(1)).ack();
  await naming.register("big", at(70, { weight: 5 }));
  (await pushed(2)).ack();
  await naming.deregister("big", at(3));
  (await pushed(3)).ack({ resultCode: 500 });
  await pushed(4);
  assert.equal(
    sizes.map((size) => size < 1000),
    [false, true, true, false],
  );
});

test("a delta gives back the very list, whatever its texts hold", () => {
  const text = fc.constantFrom("", "一", '},{"instanceId":"', "},{", "\\");
  const host = fc.tuple(fc.nat(3), text, text).map(([port, instanceId, value]) => ({
    ...at(port, { cluster: "c", weight: 1, healthy: true, enabled: true, ephemeral: true, instanceId }),
    metadataJson: JSON.stringify({ [value]: value, instanceId: value }),
  }));
  const list = fc.array(host, { maxLength: 30, size: "max" }).map((hosts) => encodeHosts("n@@g@@s", hosts));
  const parse = (bytes) => JSON.parse(Buffer.from(bytes));
  const holds = (base, next) =>
    assert.equal(applyDelta(parse(base), parse(encodeDelta(base, next))), parse(next));
  fc.assert(fc.property(list, list, holds), { seed: 1 });
});

test("a delta is not applied to another base than its own", () => {
  const bases = new DeltaBases();
  const expand = (revision, baseRevision, hosts) =>
    bases.expand({
      namespace: "public",
      revision,
      baseRevision,
      serviceInfo: { name: "s", groupName: "g", hosts },
    })?.serviceInfo.hosts;
  expand(1, undefined, [at(1), at(2)]);
  assert.equal(
    [expand(3, 2, [[0, 1]]), expand(3, 1, [[1, 2]]), expand(3, 1, [[1, 1]])],
    [undefined, undefined, [at(2)]],
  );
  bases.forgetIfCancelled({ groupName: "g", serviceName: "s" });
  assert.is(expand(4, 3, [[0, 1]]), undefined);
});

test("login and permissions hold on the lane", async () => {
  const guarded = await startTestServer(WITH_LOGIN);
  try {
    await createUser(await logIn(guarded), "guest");
    const as = (username, password) => newClient({ servers: guarded.address, username, password }).naming;
    const admin = as("nacos", ADMIN_PASSWORD);
    await admin.register("web", at(1));
    for (const naming of [as(), as("guest", passwordOf("guest"))]) {
      assert.is((await failure(naming.register("web", at(2)))).errorCode, 403);
      assert.is((await failure(naming.instances("web"))).errorCode, 403);
    }
    await eventually(async () => assert.equal(ports(await admin.instances("web")), [1]));
  } finally {
    await closeClients();
    await guarded.stop();
  }
});

test.run();

import { connect as connectTcp } from "node:net";
import fc from "fast-check";
import * as assert from "uvu/assert";
import { decodeMessage, encodeMessage } from "#src/client/messages.js";
import { addressesOf, connectNaming, nodeSuite, service } from "../support/naming.js";
import { metric } from "../support/server.js";

const test = nodeSuite("bad input over gRPC", { memoryMb: 256 });
const GOOD = { ip: "127.0.0.1", port: 80 };
const registration = (fields, instance) => ({
  ...service("bad"),
  type: "registerInstance",
  instance: { ...GOOD, ...instance },
  ...fields,
});

let bystander;
test.before(async ({ server }) => {
  bystander = await connectNaming(server.address);
  await bystander.register(service("bystander"), GOOD);
});
test.after.each(async () =>
  assert.equal(addressesOf(await bystander.query(service("bystander"))), ["127.0.0.1:80"]),
);

const UNDECODABLE = ["ErrorResponse", 500, 502];
const TYPED = ["InstanceResponse", 500, 400];
const FROM_HANDLER = ["ErrorResponse", 400, 400];
const REFUSALS = [
  [Buffer.from('{"type":'), UNDECODABLE, /not valid JSON/],
  [Buffer.alloc(0), UNDECODABLE, /not valid JSON/],
  [Buffer.from("[]"), UNDECODABLE, /not a JSON object/],
  [Buffer.from([0x7b, 0x22, 0xff, 0x22, 0x3a, 0x31, 0x7d]), UNDECODABLE, /not UTF-8/],
  [Buffer.from(`{"a":${"[".repeat(5_000_000)}`), UNDECODABLE, /deeper than 32/],
  [Buffer.from(`{"a":[${"{},".repeat(5_000_000)}{}]}`), UNDECODABLE, /more than 500000 values/],
  [registration({}, { port: "eighty" }), UNDECODABLE, /instance.port must be of type number/],
  [
    registration({}, { metadata: { key: {} } }),
    UNDECODABLE,
    /instance.metadata."key" must be of type string/,
  ],
  [registration({}, { metadata: [] }), UNDECODABLE, /instance.metadata must be of type object/],
  [registration({ serviceName: 7 }), UNDECODABLE, /serviceName must be of type string/],
  [registration({ serviceName: "" }), TYPED, /serviceName is required/],
  [registration({ serviceName: "a@@b" }), TYPED, /serviceName may not/],
  [registration({ serviceName: "a\nb" }), TYPED, /serviceName may not/],
  [registration({ serviceName: "a\ud800" }), TYPED, /serviceName may not/],
  [registration({}, { ip: "a\ud800" }), TYPED, /instance.ip may not/],
  [registration({ serviceName: "s".repeat(513) }), TYPED, /serviceName is longer than 512/],
  [registration({ namespace: "a/b" }), TYPED, /namespace may hold only/],
  [registration({ groupName: "a@b" }), TYPED, /groupName may hold only/],
  [registration({}, { ip: null }), TYPED, /instance.ip is required/],
  [registration({}, { port: 65_536 }), TYPED, /instance.port must be a whole number from 0 to 65535/],
  [registration({}, { clusterName: 'a"' }), TYPED, /instance.clusterName may hold only/],
  [
    registration({}, { metadata: { key: "x".repeat(65_534) } }),
    TYPED,
    /instance.metadata is longer than 65536/,
  ],
  [registration({ instance: null }), FROM_HANDLER, /instance is required/],
  [registration({ type: "__proto__" }), FROM_HANDLER, /type must be registerInstance or deregisterInstance/],
  [
    registration({}, { metadata: { "preserved.heart.beat.interval": "16000" } }),
    FROM_HANDLER,
    /interval may not exceed/,
  ],
];

test("each bad registration gets Nacos's form of error, naming the cause, and registers nothing", async ({
  connect,
}) => {
  const client = await connect();
  for (const [request, form, message] of REFUSALS) {
    const { type, body } = await client.send("InstanceRequest", request);
    assert.match(body.message, message);
    assert.equal([type, body.resultCode, body.errorCode], form, body.message);
  }
  assert.equal((await client.query(service("bad"))).hosts, []);
});

test("a batch with one bad instance, or too many, changes nothing", async ({ connect }) => {
  const client = await connect();
  await client.registerBatch(service("batch"), [GOOD]);
  const refusal = (instances) =>
    client.registerBatch(service("batch"), instances).then(assert.unreachable, String);
  assert.match(await refusal([{ ...GOOD, port: 81 }, { port: 82 }]), /instances.1.ip is required/);
  assert.match(await refusal(Array(20_001).fill({})), /instances has more than 20000 items/);
  assert.equal(addressesOf(await client.query(service("batch"))), ["127.0.0.1:80"]);
});

test("unknown types are refused, the names of built-in properties among them", async ({ connect }) => {
  const client = await connect();
  for (const name of ["NoSuchRequest", "", "__proto__", "constructor"]) {
    const { type, body } = await client.send(name);
    assert.equal([type, body.errorCode], ["ErrorResponse", 302]);
  }
});

test("a typed failure has the fields without which Rust and Python cannot read it", async ({ connect }) => {
  const client = await connect();
  const query = await client.send("ServiceQueryRequest", service("a b"));
  assert.equal(
    [query.type, query.body.errorCode, query.body.serviceInfo.hosts],
    ["QueryServiceResponse", 400, []],
  );
  const { body } = await client.send("ServiceListRequest", { namespace: "a b" });
  assert.equal([body.errorCode, body.count, body.serviceNames], [400, 0, []]);
});

test("only a naming connection may register or subscribe", async ({ connect }) => {
  const client = await connect({ module: "config" });
  assert.is((await client.send("InstanceRequest", registration())).body.errorCode, -401);
  assert.is((await client.send("SubscribeServiceRequest", service("bad"))).body.errorCode, -401);
});

test("an oversized message fails its own call only", async ({ connect }) => {
  const client = await connect();
  const error = await client
    .send("InstanceRequest", Buffer.alloc(17 * 2 ** 20))
    .then(assert.unreachable, String);
  assert.match(error, /RESOURCE_EXHAUSTED/);
  await client.request("HealthCheckRequest");
});

test("the costliest bodies within the limits fit the smallest heap", async ({ connect }) => {
  const client = await connect();
  const shapes = Array.from({ length: 249_000 }, (_, index) => `{"key-${index}":1.5}`);
  for (const value of [`[${shapes}]`, `"服${"x".repeat(16_000_000)}"`]) {
    const { type } = await client.send("HealthCheckRequest", Buffer.from(`{"a":${value}}`));
    assert.is(type, "HealthCheckResponse");
  }
});

test("oversized headers are refused, also when they are sent in parts", async ({ connect }) => {
  const client = await connect();
  const part = encodeMessage("HealthCheckRequest", {}, { key: "x".repeat(40_000) });
  assert.is(decodeMessage(await client.exchange(part)).type, "HealthCheckResponse");
  const { body } = decodeMessage(await client.exchange(Buffer.concat([part, part])));
  assert.equal([body.errorCode, body.message], [502, "the message's headers are larger than 65536 bytes"]);
});

test("bytes that are not HTTP/2 get their connection closed", async ({ server }) => {
  const socket = connectTcp(server.settings.grpcPort, "127.0.0.1")
    .on("error", () => {})
    .resume();
  socket.write("GET / HTTP/1.1\r\nHost: localhost\r\n\r\n");
  await new Promise((resolve) => socket.once("close", resolve));
});

test("random bytes and random fields always get an answer, and never reach a bug", async ({
  connect,
  server,
}) => {
  const client = await connect();
  const fields = (keys) =>
    fc.dictionary(fc.constantFrom(...keys), fc.jsonValue({ maxDepth: 2 }), { maxKeys: 2 });
  const request = fc.tuple(
    fc.constantFrom(
      "InstanceRequest",
      "BatchInstanceRequest",
      "ServiceQueryRequest",
      "SubscribeServiceRequest",
      "ServiceListRequest",
    ),
    fields([
      "namespace",
      "groupName",
      "serviceName",
      "instance",
      "instances",
      "cluster",
      "clusters",
      "pageNo",
      "pageSize",
    ]),
    fields(["ip", "port", "weight", "healthy", "clusterName", "instanceId", "metadata"]),
  );
  const payload = fc.oneof(
    fc.uint8Array().map(Buffer.from),
    request.map(([type, outer, inner]) => client.encode(type, registration(outer, inner))),
  );
  await fc.assert(
    fc.asyncProperty(payload, async (bytes) => {
      const { body } = decodeMessage(await client.exchange(bytes));
      assert.ok([0, 302, 400, 502].includes(body.errorCode), JSON.stringify(body));
    }),
    { seed: 2, numRuns: 600 },
  );
  assert.is(await metric(server, "muster_requests_total", 'outcome="internal"'), 0);
});

test.run();

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect as connectTcp } from "node:net";
import { test } from "uvu";
import { readMetrics } from "#src/operations/monitoring.js";
import { httpOf } from "../http/support.js";
import { connect } from "../support/config-sdk.js";
import { eventually } from "../support/eventually.js";
import { connectNaming, service } from "../support/naming.js";
import { metric, startTestServer } from "../support/server.js";
import { logIn, WITH_LOGIN } from "./support.js";

const at = (port) => ({ ip: "127.0.0.1", port });

async function withServer(options, body) {
  const server = await startTestServer(options);
  try {
    await body(server);
  } finally {
    await server.stop();
  }
}

test("a connection is held to its instances, subscriptions and listens, and may repeat those it has", () =>
  withServer({ maxInstancesPerConnection: 3, maxWatchesPerConnection: 2 }, async (server) => {
    const client = await connectNaming(server.address);
    await client.registerBatch(service("a"), [at(1), at(2)]);
    await client.register(service("b"), at(3));
    await assert.rejects(client.register(service("c"), at(4)), /at most 3 instances/);
    await client.register(service("a"), at(1));
    await client.register(service("c"), at(4));

    for (const name of ["a", "b", "a"]) await client.subscribe(service(name));
    await assert.rejects(client.subscribe(service("c")), /at most 2/);
    const sdk = await connect(server);
    for (const dataId of ["a", "b", "a"]) await sdk.listen(dataId);
    await assert.rejects(sdk.listen("c"), /at most 2/);
    await Promise.all([client.close(), sdk.connection.close()]);
  }));

test("a full registry refuses new instances at every door, and takes back those that it lists", () =>
  withServer({ maxRegistryBytes: 20_000 }, async (server) => {
    const http = httpOf(server);
    const beating = (port, more) => http("POST /v1/ns/instance", { serviceName: "b", ...at(port), ...more });
    const client = await connectNaming(server.address);
    await client.register(service("a"), at(1));
    let port = 1;
    while ((await beating(port)).status === 200) assert.ok(++port < 100);

    assert.match((await beating(port)).text, /the registry is full/);
    assert.equal((await beating(port, { serviceName: "c", ephemeral: false })).status, 503);
    await assert.rejects(client.register(service("a"), at(2)), /the registry is full/);
    assert.equal((await beating(1, { weight: 2 })).status, 200);
    const returning = await connectNaming(server.address);
    await returning.register(service("a"), at(1));

    await Promise.all([client.close(), returning.close()]);
    await eventually(async () => assert.equal((await beating(port)).status, 200));
  }));

test("unfinished headers are bounded over all connections, and the oldest go first", () =>
  withServer({ maxBytesInFlight: 2 ** 20 }, async ({ settings: { port } }) => {
    const sockets = [];
    for (let n = 0; n < 5; n++) {
      const socket = connectTcp(port, "127.0.0.1").on("error", () => {});
      await once(socket.resume(), "connect");
      socket.write(`GET /nacos/v1/cs/health HTTP/1.1\r\nHost: localhost\r\nPadding: ${"x".repeat(400_000)}`);
      sockets.push(socket);
    }
    const closed = () => sockets.map((socket) => socket.closed);
    await eventually(() => assert.deepEqual(closed(), [true, true, true, false, false]));
    for (const socket of sockets.slice(3)) {
      socket.write("\r\n\r\n");
      assert.match(String(await once(socket, "data")), /200 OK/);
      socket.destroy();
    }
  }));

test("a client may send a hundred requests ahead, but not a thousand", () =>
  withServer({}, async ({ settings: { port } }) => {
    const repliesTo = async (count) => {
      const request = (last) =>
        `GET /nacos/v1/cs/health HTTP/1.1\r\nHost: localhost\r\n${last ? "Connection: close\r\n" : ""}\r\n`;
      const socket = connectTcp(port, "127.0.0.1").on("error", () => {});
      let text = "";
      socket.on("data", (chunk) => {
        text += chunk;
      });
      socket.write(request(false).repeat(count - 1) + request(true));
      await new Promise((resolve) => socket.on("close", resolve));
      return text.split("200 OK").length - 1;
    };
    assert.equal(await repliesTo(100), 100);
    assert.ok((await repliesTo(1000)) < 1000);
  }));

test("connections are bounded for an address and in all, and a closed one makes room", () =>
  withServer({ maxConnections: 3, maxConnectionsPerAddress: 2 }, async ({ settings: { port } }) => {
    /** Resolves to a socket that has been served, or rejects. */
    const served = async (localAddress) => {
      const socket = connectTcp({ host: "127.0.0.1", port, localAddress });
      socket.write("GET /nacos/v1/cs/health HTTP/1.1\r\nHost: localhost\r\n\r\n");
      const [reply] = await Promise.race([once(socket, "data"), once(socket, "close")]);
      assert.match(String(reply), /200 OK/);
      return socket;
    };
    const held = [await served("127.0.0.1"), await served("127.0.0.1")];
    await assert.rejects(served("127.0.0.1"));
    // Only Linux has more than one loopback address by default.
    if (process.platform === "linux") {
      held.push(await served("127.0.0.2"));
      await assert.rejects(served("127.0.0.3"));
    }
    held.shift().destroy();
    held.push(await eventually(() => served("127.0.0.1")));
    for (const socket of held) socket.destroy();
  }));

test("past the rate, requests are refused as retryable while heartbeats and other addresses are served", () =>
  withServer({ maxRequestRate: 1, trustedProxies: "127.0.0.1" }, async (server) => {
    const http = httpOf(server);
    const instance = { serviceName: "a", ...at(1) };
    const list = (ip) => http("GET /v1/ns/instance/list", instance, { headers: { "X-Forwarded-For": ip } });
    const statuses = async (request) =>
      new Set((await Promise.all(Array.from({ length: 30 }, request))).map(({ status }) => status));
    assert.deepEqual(await statuses(() => list("10.0.0.1")), new Set([200, 503]));
    assert.deepEqual(await statuses((_, n) => list(`10.0.1.${n}`)), new Set([200]));
    assert.deepEqual(await statuses(() => http("PUT /v1/ns/instance/beat", instance)), new Set([200]));
    await eventually(async () => assert.equal((await list("10.0.0.1")).status, 200));
  }));

test("with login on too, expiry pauses while heartbeats are shed", () =>
  withServer({ ...WITH_LOGIN, maxBytesInFlight: 2 ** 16 }, async (server) => {
    const admin = await logIn(server);
    const paused = () => metric(server, "muster_expiry_paused_seconds_total");
    const before = await paused();
    const padding = "x".repeat(100_000);
    let shedding = true;
    const filling = (async () => {
      for (let n = 0; shedding; n++)
        await httpOf(server)("GET /v1/cs/configs", { username: `user ${n}`, password: "wrong", padding });
    })();
    await eventually(async () => {
      assert.equal((await admin("PUT /v1/ns/instance/beat", { serviceName: "a", ...at(1) })).status, 503);
      assert.ok((await paused()) > before);
    });
    assert.ok((await metric(server, "muster_requests_total", 'operation="http",outcome="overloaded"')) > 0);
    shedding = false;
    await filling;
  }));

test("however many ask for metrics at once, each thread is asked once", async () => {
  let asked = 0;
  const ask = async () => {
    asked++;
    return [];
  };
  const services = { threads: ["raft"], office: { mailbox: () => ({ ask }) } };
  const read = () => readMetrics.handle(undefined, {}, services);
  await Promise.all(Array.from({ length: 100 }, read));
  assert.equal(asked, 1);
  await read();
  assert.equal(asked, 2);
});

test.run();

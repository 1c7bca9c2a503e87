import { rejects } from "node:assert/strict";
import { once } from "node:events";
import * as assert from "uvu/assert";
import { parseAddress } from "#src/client/address.js";
import { Connection } from "#src/client/index.js";
import { LeanTransport } from "#src/load/lean-transport.js";
import { eventually } from "../support/eventually.js";
import { suite } from "../support/uvu.js";
import { OK, startScriptedServer } from "./scripted-server.js";

const servers = [];

async function serve(handlers, behaviour) {
  servers.push(await startScriptedServer(handlers, behaviour));
  return servers.at(-1);
}

const never = () => undefined;

function connectionSuite(name, carrier) {
  const test = suite(`client connection on ${name}`);
  const open = (server, options) =>
    Connection.open(server.address, { timeoutMs: 20_000, carrier, ...options });

  test.after.each(() => Promise.all(servers.splice(0).map((server) => server.stop())));

  test("opening sends labels and abilities, and learns the server's", async () => {
    const server = await serve();
    const connection = await open(server, {
      module: "config",
      labels: { app_zone: "a" },
      abilities: { x: true },
    });
    const [setup] = server.streamed;
    assert.equal(setup.body.labels, { source: "sdk", module: "config", app_zone: "a" });
    assert.equal(setup.body.abilityTable, { x: true });
    assert.is(setup.clientIp, "127.0.0.1");
    assert.is(connection.id, "c1");
    assert.equal(connection.serverAbilities, { lock: true });
  });

  test("without abilities, opening waits until a health check passes", async () => {
    let checks = 0;
    const server = await serve({
      HealthCheckRequest: () =>
        ++checks < 3 ? ["ErrorResponse", { resultCode: 500, errorCode: 301 }] : ["HealthCheckResponse", OK],
    });
    await open(server, { abilities: null });
    assert.is(checks, 3);
    await eventually(() => assert.not("abilityTable" in server.streamed[0].body));
  });

  test("opening fails when nothing listens, and when the setup is cut off", async () => {
    const server = await serve({}, { acksSetup: false });
    const opening = rejects(open(server), { code: "closed" });
    await eventually(() => assert.is(server.streamed.length, 1));
    await server.stop();
    await opening;
    await rejects(open(server), { code: "unreachable", message: /ECONNREFUSED/ });
  });

  test("each connection has a socket of its own, whatever proxy the environment names", async () => {
    const [server, proxy] = [await serve(), await serve()];
    const environment = process.env;
    process.env = { grpc_proxy: `http://127.0.0.1:${parseAddress(proxy.address).port + 1000}` };
    const [first] = await Promise.all([open(server), open(server)]).finally(() => {
      process.env = environment;
    });
    assert.equal([server.sockets.length, proxy.sockets.length], [2, 0]);
    await first.close();
    await eventually(() => assert.is(server.sockets.filter((socket) => socket.destroyed).length, 1));
    assert.is(await first.closed, "closed-by-client");
  });

  test("a request carries the connection's headers and its own", async () => {
    const server = await serve({ Echo: ({ headers, body }) => ["Echoed", { ...OK, headers, body }] });
    const connection = await open(server, { headers: { app: "shop", accessToken: "old" } });
    const reply = await connection.request("Echo", { name: "订单" }, { headers: { accessToken: "new" } });
    assert.equal(reply.headers, { app: "shop", accessToken: "new" });
    assert.equal(reply.body, { name: "订单" });
  });

  test("each kind of failure has its code, and none closes the connection", async () => {
    const server = await serve({
      Denied: () => ["DeniedResponse", { resultCode: 500, errorCode: 403, message: "log in" }],
      Unknown: () => ["ErrorResponse", { resultCode: 500, errorCode: 302 }],
      Garbled: () => ["GarbledResponse", Buffer.from("{")],
      Slow: never,
    });
    const connection = await open(server);
    await rejects(connection.request("Denied"), { code: "refused", errorCode: 403, message: /log in/ });
    await rejects(connection.request("Unknown"), { code: "error-response", errorCode: 302 });
    await rejects(connection.request("Garbled"), { code: "protocol" });
    await rejects(connection.request("Slow", {}, { timeoutMs: 20 }), { code: "timeout" });
    await rejects(connection.request("Slow", Buffer.alloc(5 << 20)), {
      code: "transport",
      message: /larger than max|larger%20than%20max/,
    });
    assert.is((await connection.send("Denied")).type, "DeniedResponse");
  });

  test("pushes, detection and reset are acknowledged under their request id", async () => {
    const server = await serve();
    const connection = await open(server);
    const reset = once(connection, "reset");
    server.push("NotifySubscriberRequest", { requestId: "1" });
    server.push("ClientDetectionRequest", { requestId: "2" });
    server.push("ConnectResetRequest", { requestId: "3", serverIp: "127.0.0.2", serverPort: "8848" });
    assert.equal(await reset, ["127.0.0.2:8848"]);
    await eventually(() =>
      assert.equal(
        server.streamed.slice(1).map(({ type, body }) => `${type} ${body.requestId} ${body.resultCode}`),
        ["NotifySubscriberResponse 1 200", "ClientDetectionResponse 2 200", "ConnectResetResponse 3 200"],
      ),
    );
  });

  test("with manual acks, only what a listener acknowledges is acknowledged", async () => {
    const server = await serve();
    const connection = await open(server, { manualAcks: true });
    connection.on("push", (push) => push.body.requestId === "2" && push.ack({ resultCode: 500 }));
    for (const requestId of ["1", "2"]) server.push("NotifySubscriberRequest", { requestId });
    const { body } = await eventually(() => ({ body: server.streamed[1].body }));
    assert.equal([body.requestId, body.resultCode], ["2", 500]);
  });

  test("a lost socket fails what is in flight, and is never replaced", async () => {
    const server = await serve({ Slow: never });
    const connection = await open(server);
    const closed = once(connection, "close");
    const inFlight = rejects(connection.request("Slow"), { code: "closed" });
    await eventually(() => assert.is(server.requests.at(-1).type, "Slow"));
    server.sockets[0].resetAndDestroy();
    await inFlight;
    assert.equal(await closed, ["closed-by-server"]);
    await rejects(connection.request("HealthCheckRequest"), { code: "closed" });
    assert.is(server.sockets.length, 1);
  });

  test("a stream that ends or carries nonsense closes the connection", async () => {
    const server = await serve();
    const [ended, garbled] = [await open(server), await open(server)];
    server.streams[0].end();
    server.streams[1].write(Buffer.from([0xff]));
    assert.equal([await ended.closed, await garbled.closed], ["closed-by-server", "protocol"]);
  });

  test("an idle connection checks the server's health, and closes when the checks fail", async () => {
    let checks = 0;
    const server = await serve({
      HealthCheckRequest: () =>
        ++checks <= 2 ? ["HealthCheckResponse", OK] : ["ErrorResponse", { resultCode: 500, errorCode: 301 }],
    });
    const connection = await open(server, { idleMs: 10 });
    assert.is(await connection.closed, "unresponsive");
    assert.ok(checks >= 5);
  });

  test("a message of many chunks, and many messages in one chunk, arrive whole", async () => {
    const text = "x".repeat(3_000_000);
    const server = await serve({ Big: () => ["BigResponse", { ...OK, text }] });
    const connection = await open(server);
    assert.ok((await connection.request("Big")).text === text);
    const sizes = [];
    connection.on("push", ({ body }) => sizes.push(body.text.length));
    const sent = [1, 2, 70_000, 0, 16_380, 3];
    for (const size of sent) server.push("Note", { text: text.slice(0, size) });
    await eventually(() => assert.equal(sizes, sent));
  });

  test.run();
}

connectionSuite("grpc-js");
connectionSuite("the load generator's transport", LeanTransport);

const test = suite("server address");

test("addresses are read as SDKs read them", () => {
  assert.equal(parseAddress("registry.test"), { host: "registry.test", port: 8848 });
  assert.equal(parseAddress(" http://[::1]:80/ "), { host: "[::1]", port: 80 });
  for (const text of ["", "a:b", "a:0", "a:70000", "a:1/path"])
    assert.throws(() => parseAddress(text), /address/);
});

test.run();

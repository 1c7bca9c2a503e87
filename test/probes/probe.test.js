import { once } from "node:events";
import { createServer } from "node:net";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { probe } from "#src/probes/probe.js";
import { startTarget } from "./support.js";

const TCP = { type: "TCP" };
const HTTP = { type: "HTTP", path: "", headers: "", expectedResponseCode: 200 };
const MYSQL = { type: "MYSQL", user: "checker", pwd: "", cmd: "select 1" };

async function outcomeOf({ ip, port }, checker, timeoutMs = 20_000) {
  return (await probe({ ip, port, checker }, timeoutMs)).outcome;
}

test("a TCP check passes while the port is open, and every kind is down once it refuses", async () => {
  const target = await startTarget();
  assert.is(await outcomeOf(target, TCP), "passed");
  assert.is(await outcomeOf({ ...target, ip: "localhost" }, TCP), "passed");
  await target.close();
  for (const checker of [TCP, HTTP, MYSQL]) assert.is(await outcomeOf(target, checker), "down");
});

test("an HTTP check sends its path and headers, and is judged by the status", async () => {
  const requests = [];
  const target = await startTarget((request, response) => {
    requests.push(request);
    // The body never ends, and the check does not wait for it.
    response.writeHead(Number(request.headers["x-status"])).write("x");
    response.flushHeaders();
  });
  const outcomes = { 200: "passed", 204: "passed", 302: "failed", 503: "failed", 404: "down", 500: "down" };
  for (const [status, outcome] of Object.entries(outcomes)) {
    const headers = `X-Status: ${status}|Host:orders:80`;
    assert.is(
      await outcomeOf(target, { ...HTTP, path: "up?a=1", headers, expectedResponseCode: 204 }),
      outcome,
    );
  }
  assert.equal([requests[0].url, requests[0].headers.host], ["/up?a=1", "orders:80"]);
  await target.close();
});

test("an instance that stays silent or hangs up fails the check", async () => {
  const silent = await startTarget();
  const rude = await startTarget((request) => request.socket.destroy());
  for (const checker of [HTTP, MYSQL]) assert.is(await outcomeOf(silent, checker, 50), "failed");
  assert.is(await outcomeOf(rude, HTTP), "failed");
  await Promise.all([silent.close(), rude.close()]);
});

test("an address that is not exactly one host is never connected to", async () => {
  const target = await startTarget();
  for (const ip of ["127.0.0.1,127.0.0.1", `127.0.0.1:${target.port}/`, "me@127.0.0.1"]) {
    assert.is(await outcomeOf({ ...target, ip }, TCP), "down");
  }
  assert.is(target.connections, 0);
  await target.close();
});

test("a MySQL check outlives a malformed answer, and stops reading an endless one", async () => {
  const errorPacket = Buffer.from("\x05\0\0\0\xff\x10\x04no", "latin1");
  const truncatedError = Buffer.from([1, 0, 0, 1, 0xff]);
  const hugePacket = Buffer.concat([Buffer.from([0xff, 0xff, 0xff, 0]), Buffer.alloc(2 ** 21)]);
  for (const [answer, reason] of [
    [Buffer.concat([errorPacket, truncatedError]), /no/],
    [hugePacket, /more than 1048576 bytes/],
  ]) {
    const server = createServer((socket) =>
      socket
        .on("error", () => {})
        .resume()
        .write(answer),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const result = await probe({ ip: "127.0.0.1", port: server.address().port, checker: MYSQL }, 20_000);
    server.close();
    assert.is.not(result.outcome, "passed");
    assert.match(result.reason, reason);
  }
});

test.run();

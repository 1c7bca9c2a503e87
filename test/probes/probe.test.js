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

test.run();

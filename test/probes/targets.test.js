import { setTimeout as sleep } from "node:timers/promises";
import * as assert from "uvu/assert";
import { suiteWithNode } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { metric, startTestServer } from "../support/server.js";
import { QUICK_CHECKS, startTarget } from "./support.js";

const test = suiteWithNode("health checks over the HTTP API", QUICK_CHECKS);

function register(http, serviceName, { ip, port }) {
  return http("POST /v1/ns/instance", { serviceName, ip, port, ephemeral: false });
}

function setChecker(http, serviceName, checker, fields = {}) {
  const healthChecker = JSON.stringify(checker);
  const cluster = { clusterName: "DEFAULT", checkPort: 0, useInstancePort4Check: true };
  return http("PUT /v1/ns/cluster", { serviceName, ...cluster, healthChecker, ...fields });
}

function becomes(http, serviceName, healthy) {
  return eventually(async () => {
    const { json } = await http("GET /v1/ns/instance/list", { serviceName });
    assert.is(json.hosts[0].healthy, healthy);
  });
}

test("no address, path, header or redirect leads a check to a second listener", async ({ http }) => {
  const second = await startTarget();
  const elsewhere = `127.0.0.1:${second.port}`;
  const first = await startTarget((_request, response) =>
    response.writeHead(302, { Location: `http://${elsewhere}/` }).end(),
  );
  assert.is((await register(http, "orders", first)).text, "ok");

  for (const ip of [`${elsewhere},127.0.0.1`, `${elsewhere}/#`]) {
    const { status, text } = await register(http, "orders", { ip, port: first.port });
    assert.equal([status, /one IP address or host name/.test(text)], [400, true]);
  }
  for (const [field, value] of [
    ["path", `http://${elsewhere}/`],
    ["path", `//${elsewhere}/`],
    ["path", `\\\\${elsewhere}/`],
    ["path", "/ HTTP/1.1\r\n"],
    ["headers", `A:1\r\nHost:${elsewhere}`],
    ["headers", "Content-Length:5"],
    ["headers", "no colon"],
  ]) {
    const { status, text } = await setChecker(http, "orders", { type: "HTTP", [field]: value });
    assert.equal([status, text.startsWith(`healthChecker.${field} `)], [400, true], text);
  }

  assert.is((await setChecker(http, "orders", { type: "HTTP", path: "/health" })).text, "ok");
  await becomes(http, "orders", false);
  assert.is(second.connections, 0);
  await http("DELETE /v1/ns/instance", {
    serviceName: "orders",
    ip: first.ip,
    port: first.port,
    ephemeral: false,
  });
  await Promise.all([first.close(), second.close()]);
});

test("a checker that could not work is refused, naming the field", async ({ http }) => {
  for (const [checker, fields, complaint] of [
    [{ type: "PING" }, {}, /healthChecker.type/],
    [{ type: "MYSQL", user: "me" }, {}, /healthChecker.cmd/],
    [{ type: "TCP" }, { useInstancePort4Check: false }, /checkPort/],
    [{ type: "tcp" }, {}, /no such service/],
  ]) {
    const { status, text } = await setChecker(http, "absent", checker, fields);
    assert.is(status, 400, text);
    assert.match(text, complaint);
  }
});

test("health follows the check port, and is the operator's to set with no checker", async ({ http }) => {
  const [instance, sidecar] = [await startTarget(), await startTarget()];
  await register(http, "billing", instance);
  await setChecker(
    http,
    "billing",
    { type: "TCP" },
    { useInstancePort4Check: false, checkPort: sidecar.port },
  );
  await sidecar.close();
  await becomes(http, "billing", false);
  await setChecker(http, "billing", { type: "TCP" });
  await becomes(http, "billing", true);

  await setChecker(http, "billing", { type: "NONE" });
  const { ip, port } = instance;
  assert.is(
    (await http("PUT /v1/ns/health/instance", { serviceName: "billing", ip, port, healthy: false })).text,
    "ok",
  );
  await becomes(http, "billing", false);
  await instance.close();
});

test("the switch stops checks and holds through a restart, until it is turned on again", async ({
  http,
  server,
}) => {
  const setChecks = (value) => http("PUT /v1/ns/operator/switches", { entry: "check", value });
  const target = await startTarget();
  await register(http, "stock", target);
  await eventually(() => assert.ok(target.connections > 0));
  assert.is((await setChecks(false)).text, "ok");
  await target.close();

  await server.stop();
  const restarted = await startTestServer({
    ...QUICK_CHECKS,
    dataDir: server.settings.dataDir,
    port: server.settings.port,
  });
  try {
    // Nothing marks a check that was not made, so this waits out several intervals.
    await sleep(QUICK_CHECKS.healthCheckIntervalMs * 6);
    assert.is(await metric(restarted, "muster_health_checks_total"), 0);
    await becomes(http, "stock", true);
    await setChecks(true);
    await becomes(http, "stock", false);
  } finally {
    await restarted.stop();
  }
});

test.run();

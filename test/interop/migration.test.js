import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { ADMIN_PASSWORD, bearing, logIn, ok, passwordOf, tryLogin, WITH_LOGIN } from "../access/support.js";
import { assertEstate, fillEstate } from "../migrate/estate.js";
import { migrate, startMirror } from "../migrate/support.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { ServerProcess } from "../support/process.js";
import { startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";
import {
  assertNeverMissing,
  instance,
  listed,
  listen,
  publish,
  pushed,
  subscribe,
  told,
} from "./support/checks.js";
import { Sdk } from "./support/sdk.js";

/* A move from a real Nacos with login on. The tests are its steps, in order. */

const LAUNCHER = process.env.INTEROP_LAUNCHER;
const KEY = randomBytes(48).toString("base64");
const LOGIN = { username: "nacos", password: ADMIN_PASSWORD };
const START_MS = 180_000;
const NACOS_SETTINGS = {
  enabled: true,
  "admin.enabled": true,
  "caching.enabled": false,
  "server.identity.key": "identity",
  "server.identity.value": randomBytes(8).toString("hex"),
  "plugin.nacos.token.secret.key": KEY,
};

class Nacos extends ServerProcess {
  commandLine() {
    return [LAUNCHER, this.port, this.dataDir];
  }

  /** Every version serves this once it has started, and no readiness route is common to all. */
  async ready() {
    const url = `http://${this.address}/nacos/v1/ns/operator/metrics`;
    await eventually(async () => assert.equal((await (await fetch(url)).json()).status, "UP"), START_MS);
    return this;
  }
}

const steps = suite("a move from Nacos");
const test = LAUNCHER ? steps : steps.skip;
let nacos;
let muster;
let sdk;
let onNacos;
let mirror;

function copyAll() {
  const env = { MUSTER_FROM_PASSWORD: ADMIN_PASSWORD, MUSTER_PASSWORD: ADMIN_PASSWORD };
  return migrate(["--from", nacos.address, "--address", muster.address], env);
}

async function startFollowing(options) {
  const ends = { from: { address: nacos.address, ...LOGIN }, to: { address: muster.address, ...LOGIN } };
  mirror = await startMirror(nacos, muster, { ...ends, pollMs: 1000, settleMs: 30_000, ...options });
}

if (LAUNCHER) {
  steps.before(async () => {
    const flags = Object.entries(NACOS_SETTINGS).map(([name, value]) => `-Dnacos.core.auth.${name}=${value}`);
    // On a busy disk, Derby would otherwise time out while it creates the database.
    flags.push("-Dderby.system.durability=test");
    nacos = new Nacos({ port: await freePort(), env: { JAVA_TOOL_OPTIONS: flags.join(" ") } }).spawn();
    muster = await startTestServer({ ...WITH_LOGIN, nacosTokenKey: KEY });
    sdk = await Sdk.start("2.5.2");
    await nacos.ready();
    const form = new URLSearchParams({ password: ADMIN_PASSWORD });
    await fetch(`http://${nacos.address}/nacos/v1/auth/users/admin`, { method: "POST", body: form });
    onNacos = await eventually(() => logIn(nacos));
  });
  steps.after(() => Promise.all([mirror?.stop(), sdk?.kill(), muster?.stop(), nacos?.stop("SIGKILL")]));
} else {
  console.warn("SKIPPED: a move from Nacos needs INTEROP_LAUNCHER, a program that runs one");
  steps("without a Nacos, the command fails and does not pass for a finished move", async () => {
    const [from, address] = [await freePort(), await freePort()].map((port) => `127.0.0.1:${port}`);
    assert.equal((await migrate(["--from", from, "--address", address])).code, 5);
  });
}

test("all of its data arrives, and a second run finds it the same", async () => {
  await fillEstate(onNacos, nacos.port);
  // Nacos serves a tagged version, and lists an edited instance, a moment after it took the write.
  await eventually(async () => {
    await ok(
      onNacos("GET /v1/cs/configs", { tenant: "dev", group: "SHOP", dataId: "app.yaml", tag: "blue" }),
    );
    const database = { namespaceId: "dev", serviceName: "SHOP@@database" };
    assert.deepEqual((await onNacos("GET /v1/ns/instance/list", database)).json.hosts, []);
    assert.match((await onNacos("GET /v1/ns/catalog/service", database)).text, /\/health/);
  });
  await ok(onNacos("POST /v1/cs/configs", { tenant: "stray", group: "G", dataId: "d", content: "x" }));
  const first = await copyAll();
  assert.equal(first.code, 0, first.output);
  assert.deepEqual(first.output.match(/namespace \S+ has configs/g), ["namespace stray has configs"]);
  const unbrought = /does not show a config's use/.test(first.output) && {
    use: null,
    effect: null,
    schema: null,
  };
  await assertEstate(muster, await logIn(muster), nacos.port, unbrought);
  const second = await copyAll();
  assert.equal(second.output.match(/^[a-z ]+ [1-9] +0 +0 +0 +0$/gm).length, 9, second.output);
});

test("a token that Nacos issued has its user's rights on Muster", async () => {
  const { accessToken } = (await eventually(() => ok(tryLogin(nacos, "alice", passwordOf("alice"))))).json;
  const config = { tenant: "dev", group: "SHOP", dataId: "app.yaml" };
  await ok(bearing(muster, accessToken)("GET /v1/cs/configs", config));
  assert.equal((await bearing(muster, accessToken)("DELETE /v1/cs/configs", config)).status, 403);
});

test("configs follow to a listener on Muster, and back", async () => {
  const [old, moved] = await Promise.all([nacos, muster].map(({ address }) => sdk.config(address, LOGIN)));
  await publish(old, "followed", "1");
  assert.equal((await copyAll()).code, 0);
  // With no mirror running, only Nacos's history shows that the copy is behind and was not edited.
  await publish(old, "followed", "2");
  const onMuster = await listen(sdk, moved, "followed");
  await startFollowing({ configs: "forward" });
  await told(onMuster, "2");
  await publish(old, "followed", "3");
  await told(onMuster, "3");
  await mirror.stop();

  const onOld = await listen(sdk, old, "followed");
  await startFollowing({ configs: "back", delete: true });
  await publish(moved, "followed", "4");
  await told(onOld, "4");
  await moved.removeConfig("followed", "DEFAULT_GROUP");
  await told(onOld, null);
  await mirror.stop();
  await sdk.shutDownClients();
});

test("providers and consumers find each other, through restarts of the mirror and of Nacos", async () => {
  const clients = () => Promise.all([nacos, muster].map(({ address }) => sdk.naming(address, LOGIN)));
  const [steady, passing, consumers] = [await clients(), await clients(), await clients()];
  await startFollowing();
  const listeners = await Promise.all(consumers.map((consumer) => subscribe(sdk, consumer, "orders")));
  const allHear = (ports) => Promise.all(listeners.map((listener) => pushed(listener, ports)));
  for (const [at, provider] of [...steady, ...passing].entries())
    await provider.registerInstance("orders", instance(8001 + at));
  await allHear([8001, 8002, 8003, 8004]);
  const heardBefore = listeners.map(({ events }) => events.length);
  await passing[0].shutDown();
  await allHear([8001, 8002, 8004]);

  await mirror.stop();
  await passing[1].shutDown();
  // An ordinary instance that is never renewed shows when Nacos has had the time to drop one.
  await ok(onNacos("POST /v1/ns/instance", { serviceName: "timer", ip: "127.0.0.1", port: 1 }));
  await listed(consumers[0], "timer", [1]);
  await eventually(
    async () =>
      assert.deepEqual((await onNacos("GET /v1/ns/instance/list", { serviceName: "timer" })).json.hosts, []),
    60_000,
  );
  const { hosts } = (await onNacos("GET /v1/ns/instance/list", { serviceName: "orders", healthyOnly: true }))
    .json;
  assert.deepEqual(hosts.map(({ port }) => port).sort(), [8001, 8002, 8004]);
  await startFollowing();
  await eventually(() => allHear([8001, 8002]), 60_000);
  assertNeverMissing(listeners, heardBefore, [8001, 8002]);

  // While it shuts down, Nacos drops its clients and may still answer. It can take minutes to exit after that.
  nacos.stop("SIGTERM");
  await eventually(() => assert.match(mirror.lines.join("\n"), /nacos does not answer/), START_MS);
  await nacos.restart("SIGKILL");
  await eventually(
    () => assert.match(mirror.lines.join("\n"), /nacos does not answer.*nacos has settled/s),
    START_MS,
  );
  await eventually(() => listed(consumers[0], "orders", [8001, 8002]), 60_000);
  assertNeverMissing([listeners[1]], [heardBefore[1]], [8001, 8002]);
});

steps.run();

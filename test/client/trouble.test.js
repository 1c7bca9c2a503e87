/* The SDK when trouble meets other trouble: a bad instance during an outage, a reply that outlasts its connection. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { constants } from "node:http2";
import { setTimeout as sleep } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { temporaryDirectory } from "../support/server.js";
import { OK } from "./scripted-server.js";
import { nowhere, refusal, serve, serveHttp, stopAll } from "./stand-ins.js";
import { at, becomes, failure, newClient, ports, putFile } from "./support.js";

test.after.each(stopAll);

const listOf = (hosts, lastRefTime) => [
  "SubscribeServiceResponse",
  { ...OK, serviceInfo: { name: "web", groupName: "DEFAULT_GROUP", hosts, lastRefTime } },
];

/** Keeps one slot, and refuses all of a request that holds a port past 65535. */
async function serveSlot() {
  const held = { ports: [], isDown: false, isSilent: false, writes: 0 };
  const write = ({ body }) => {
    const given = body.type === "deregisterInstance" ? [] : ports(body.instances ?? [body.instance]);
    held.writes++;
    if (held.isSilent) return undefined;
    if (held.isDown) return ["ErrorResponse", refusal(503)];
    if (given.at(-1) > 65_535) return ["ErrorResponse", refusal(400)];
    held.ports = given;
    return ["InstanceResponse", OK];
  };
  return { ...(await serve({ InstanceRequest: write, BatchInstanceRequest: write })), held };
}

test("a call that a node turned away unread is sent again, even a publish", async () => {
  let asked = 0;
  const server = await serve({
    ConfigPublishRequest(_request, { call }) {
      if (asked++ > 0) return ["ConfigPublishResponse", OK];
      call.stream.close(constants.NGHTTP2_REFUSED_STREAM);
    },
  });
  await newClient({ servers: server.address }).config.publish("app", "x");
  assert.equal([asked, server.sockets.length], [2, 1]);
});

test("an invalid instance that was deferred keeps no other from being listed", async () => {
  const { address, held } = await serveSlot();
  const { naming, warnings } = newClient({ servers: address, timeoutMs: 300 });
  await naming.register("web", [at(1), at(2)]);
  await becomes(() => held.ports, [1, 2]);
  Object.assign(held, { ports: [], isDown: true });
  assert.is(await naming.register("web", [at(3), at(70_000), at(4)]), "deferred");
  assert.is(await naming.deregister("web", at(2)), "deferred");
  held.isDown = false;
  await becomes(() => held.ports, [1, 3, 4]);
  assert.match(warnings.join(), "gave up registering 127.0.0.1#70000");
});

test("an invalid instance that was deferred fails no later call", async () => {
  const { address, held } = await serveSlot();
  const { naming } = newClient({ servers: address, timeoutMs: 600 });
  await naming.register("web", at(1));
  held.isSilent = true;
  const first = naming.register("web", [at(2), at(70_000)]);
  // So that the later call has time left when its turn comes, which is before the redo's.
  await sleep(300);
  const later = naming.register("web", at(3));
  assert.is(await first, "deferred");
  held.isSilent = false;
  await later;
  await becomes(() => held.ports, [1, 2, 3]);
});

test("registrations made together share a request, and an invalid one fails alone", async () => {
  const { address, held } = await serveSlot();
  const { naming } = newClient({ servers: address, timeoutMs: 60_000 });
  const many = Array.from({ length: 200 }, (_, index) => index + 1);
  await Promise.all(many.map((port) => naming.register("web", at(port))));
  assert.equal([held.ports, held.writes], [many, 1]);
  const outcomes = [201, 70_000, 202].map((port) =>
    naming.register("web", at(port)).catch(({ errorCode }) => errorCode),
  );
  assert.equal(await Promise.all(outcomes), ["done", 400, "done"]);
  assert.equal(held.ports, [...many, 201, 202]);
});

test("a registration that is deferred because the login cannot be reached is warned of", async () => {
  const { address } = await serve();
  await serveHttp(() => [502, "bad gateway"], Number(address.split(":")[1]));
  const { naming, warnings } = newClient({ servers: address, username: "a", password: "p", timeoutMs: 300 });
  assert.is(await naming.register("web", at(1)), "deferred");
  await eventually(() => assert.match(warnings.join(), /could not register in .*did not log a in \(502\)/));
});

test("a user name that Nacos does not know is a failed login, though its status is 500", async () => {
  const { address } = await serve();
  await serveHttp(() => [500, "caused: User a not found;"], Number(address.split(":")[1]));
  const { naming } = newClient({ servers: address, username: "a", password: "p" });
  assert.is((await failure(naming.register("web", at(1)))).code, "login");
});

test("the last reply of a node whose clock is ahead does not hide the lists of the next", async () => {
  let [asked, answer] = [0, undefined];
  const server = await serve({
    SubscribeServiceRequest: () =>
      asked++ > 0
        ? listOf([at(2)], 5)
        : new Promise((resolve) => {
            answer = resolve;
          }),
  });
  const { naming } = newClient({ servers: server.address, timeoutMs: 60_000 });
  const first = naming.instances("web");
  await becomes(() => asked, 1);
  server.push("ConnectResetRequest", { requestId: "r" });
  await eventually(async () => {
    await naming.register("probe", at(1));
    assert.ok(server.got("InstanceRequest").length > 0 && server.streams.length === 2);
  });
  await naming.register("probe", at(1));
  answer(listOf([at(1)], 9000));
  await first;
  await becomes(async () => ports(await naming.instances("web")), [2]);
});

test("a list is taken from a server that gives it no time and no name", async () => {
  const serviceInfo = { name: "DEFAULT_GROUP@@web", lastRefTime: 0, hosts: [at(1)] };
  const server = await serve({
    SubscribeServiceRequest: () => ["SubscribeServiceResponse", { ...OK, serviceInfo }],
  });
  assert.equal(ports(await newClient({ servers: server.address }).naming.instances("web")), [1]);
});

test("a service that is refused once an outage is over fails with the refusal", async () => {
  let errorCode = 503;
  const server = await serve({ SubscribeServiceRequest: () => ["ErrorResponse", refusal(errorCode)] });
  const { naming } = newClient({ servers: server.address, timeoutMs: 200 });
  await failure(naming.instances("web"));
  errorCode = 403;
  await becomes(async () => (await failure(naming.instances("web"))).errorCode, 403);
});

test("an operator's list rules even if the server refuses the client", async () => {
  const server = await serve({ SubscribeServiceRequest: () => ["SubscribeServiceResponse", refusal(403)] });
  const client = newClient({ servers: server.address, cacheDir: temporaryDirectory() });
  putFile(client, "failover/services/DEFAULT_GROUP@@web.json", JSON.stringify([at(9)]));
  putFile(client, "failover/switch", "on");
  assert.equal(ports(await client.naming.instances("web")), [9]);
});

test("an operator's list may quote its numbers and hold nulls, but a switch must say something", async () => {
  const server = await serve();
  const client = newClient({ servers: server.address, cacheDir: temporaryDirectory() });
  const list = [at("9", { weight: "2.5", instanceId: null, metadata: { version: 2 } })];
  putFile(client, "failover/services/DEFAULT_GROUP@@web.json", JSON.stringify(list));
  putFile(client, "failover/switch", "");
  assert.equal(ports(await client.naming.query("web")), [1]);
  assert.match(client.warnings.join(), "a switch must say on or off");
  putFile(client, "failover/switch", "on");
  const [{ port, weight, metadata }] = await client.naming.query("web");
  assert.equal([port, weight, metadata], [9, 2.5, { version: "2" }]);
});

test("a failover config that is empty, or not UTF-8, is ignored with a warning", async () => {
  const server = await serve();
  for (const content of ["\r\n", Buffer.from("name=café", "latin1"), Buffer.from("\uFEFFa=1", "utf16le")]) {
    const client = newClient({ servers: server.address, cacheDir: temporaryDirectory() });
    putFile(client, "failover/configs/DEFAULT_GROUP@@app", content);
    assert.is((await client.config.get("app")).source, "server");
    assert.match(client.warnings.join(), /^ignored .*@@app/);
  }
});

test("a failover config that appears later is found", async () => {
  const server = await serve();
  const client = newClient({ servers: server.address, cacheDir: temporaryDirectory(), refreshMs: 20 });
  const heard = [];
  await client.config.listen("App", ({ source }) => heard.push(source));
  putFile(client, "failover/configs/DEFAULT_GROUP@@App", "by hand");
  await becomes(() => heard, ["server", "failover"]);
});

test("a listener whose caller gave up as it was first called hears no more", async () => {
  const server = await serve();
  const { naming, config } = newClient({ servers: server.address });
  for (const open of [naming.subscribe.bind(naming), config.listen.bind(config)]) {
    const giving = new AbortController();
    await failure(open("web", () => giving.abort(), { signal: giving.signal }));
  }
  await becomes(() => server.got("SubscribeServiceRequest").at(-1).body.subscribe, false);
  await becomes(() => server.got("ConfigBatchListenRequest").at(-1).body.listen, false);
});

test("a close waits neither for a login nor for an address server", async () => {
  let asked = 0;
  const { address } = await serve();
  await serveHttp(() => void asked++, Number(address.split(":")[1]));
  for (const options of [
    { servers: address, username: "a", password: "p" },
    { addressServer: `http://${address}/list` },
  ]) {
    asked = 0;
    const client = newClient({ ...options, timeoutMs: 30_000, refreshMs: 600_000 });
    const call = failure(client.config.get("app"));
    await becomes(() => asked, 1);
    const ended = client.close().then(async () => (await call).code);
    assert.is(await Promise.race([ended, sleep(10_000, "still waiting", { ref: false })]), "client-closed");
  }
});

test("words from an address server are not taken for hosts", async () => {
  const server = await serve();
  let page = server.address;
  const addressServer = `http://${await serveHttp(() => [200, page])}/list`;
  const { naming, warnings } = newClient({ addressServer, refreshMs: 20 });
  await naming.register("web", at(1));
  page = "Under maintenance";
  await eventually(() => assert.match(warnings.join(), /kept the last list.*"Under maintenance"/));
});

test("an application with more snapshots than it may open files starts during an outage", async () => {
  const server = await serve();
  const cacheDir = temporaryDirectory();
  const program = `
    const { MusterClient } = await import("muster-registry/client");
    const { config } = new MusterClient({ servers: process.argv[1], cacheDir: process.argv[2], timeoutMs: 2000 });
    await Promise.all(Array.from({ length: 400 }, (_, at) => config.get("c" + at)));
    process.exit();`;
  const earlier = newClient({ servers: server.address, cacheDir, timeoutMs: 60_000 });
  await Promise.all(Array.from({ length: 400 }, (_, index) => earlier.config.get(`c${index}`)));
  await earlier.close();
  const node = [process.execPath, "--input-type=module", "-e", program, await nowhere(), cacheDir];
  const child = spawn("sh", ["-c", 'ulimit -n 256 && exec "$@"', "sh", ...node], { stdio: "ignore" });
  assert.equal(await once(child, "exit"), [0, null]);
});

test.run();

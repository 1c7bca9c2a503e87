import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { choiceAmong, instanceOf } from "#src/client/instances.js";
import { fileName } from "#src/client/local-files.js";
import { Login } from "#src/client/login.js";
import { encodeMessage } from "#src/client/messages.js";
import { eventually } from "../support/eventually.js";
import { temporaryDirectory } from "../support/server.js";
import { OK } from "./scripted-server.js";
import { md5, nowhere, refusal, serve, serveHttp, stopAll } from "./stand-ins.js";
import { at, becomes, failure, newClient, ports, putFile } from "./support.js";

test.after.each(stopAll);

test("an older list is ignored, and an empty one too if that is asked for", async () => {
  for (const protectFromEmpty of [false, true]) {
    const server = await serve();
    const { naming } = newClient({ servers: server.address, protectFromEmpty });
    await naming.instances("web");
    await server.pushList([at(2)], 99);
    assert.equal(ports(await naming.instances("web")), [1]);
    await server.pushList([], 101);
    assert.equal(ports(await naming.instances("web")), protectFromEmpty ? [1] : []);
  }
});

test("polling and listening afresh find the changes that no push told of", async () => {
  const server = await serve();
  const { naming, config } = newClient({ servers: server.address, pollMs: 20, relistenMs: 20 });
  const heard = [];
  await naming.instances("web");
  await config.listen("app", (now) => heard.push(now.content));
  await eventually(() => assert.ok(server.got("ConfigBatchListenRequest").length));
  Object.assign(server.state, { hosts: [at(2)], lastRefTime: 101, content: "two" });
  await becomes(async () => [ports(await naming.instances("web")), heard], [[2], ["one", "two"]]);
});

test("the server is told when the last listener has gone", async () => {
  const server = await serve();
  const { naming, config } = newClient({ servers: server.address });
  for (const watcher of [await naming.subscribe("web", () => {}), await config.listen("app", () => {})])
    watcher.close();
  await becomes(() => server.got("SubscribeServiceRequest").map(({ body }) => body.subscribe), [true, false]);
  await becomes(() => server.got("ConfigBatchListenRequest").at(-1).body.listen, false);
});

test("a client moves to a node whose clock is behind, and leaves the old one only when it has registered", async () => {
  const servers = [await serve(), await serve()];
  const { naming } = newClient({ servers: [await nowhere(), ...servers.map(({ address }) => address)] });
  await naming.register("web", at(1));
  await naming.instances("web");
  const [first, second] = servers[0].sockets.length > 0 ? servers : servers.reverse();
  Object.assign(second.state, { hosts: [at(2)], lastRefTime: 5 });
  first.push("ConnectResetRequest", { requestId: "r" });
  await once(first.sockets[0], "close");
  assert.is(second.got("InstanceRequest").length, 1);
  assert.equal(ports(await naming.instances("web")), [2]);
});

test("a read leaves a node that has no leader", async () => {
  let asked = 0;
  const handlers = {
    ConfigQueryRequest: () =>
      asked++ === 0 ? ["ErrorResponse", refusal(503)] : ["ConfigQueryResponse", { ...OK, content: "x" }],
  };
  const servers = [await serve(handlers), await serve(handlers)];
  const { config } = newClient({ servers: servers.map(({ address }) => address) });
  assert.is((await config.get("app")).content, "x");
  await becomes(() => servers.map(({ streams }) => streams.length), [1, 1]);
});

test("a publish whose answer is lost is not sent again", async () => {
  const server = await serve({ ConfigPublishRequest: () => void server.sockets[0].destroy() });
  assert.is(
    (await failure(newClient({ servers: server.address }).config.publish("app", "x"))).code,
    "closed",
  );
  assert.is(server.got("ConfigPublishRequest").length, 1);
});

test("a redo that is refused is tried until it passes", async () => {
  let asked = 0;
  const server = await serve({
    InstanceRequest: () => ["InstanceResponse", [2, 3].includes(++asked) ? refusal(403) : OK],
  });
  const client = newClient({ servers: server.address });
  await client.naming.register("web", at(1));
  server.sockets[0].destroy();
  await becomes(() => asked, 4);
  assert.match(client.warnings.join(), "could not register in DEFAULT_GROUP@@web");
});

test("the servers come from an address server, whose list is followed", async () => {
  const [first, second] = [await serve(), await serve()];
  let listed = first;
  const addressServer = `http://${await serveHttp(() => [200, `\uFEFF# nodes\r\n\r\n${listed.address} \r\n`])}/list`;
  await newClient({ addressServer, refreshMs: 20 }).naming.register("web", at(1));
  listed = second;
  await first.stop();
  await becomes(() => second.got("InstanceRequest").length, 1);
});

test("a client logs in once, and again when its token is refused", async () => {
  let good = "token-1";
  const server = await serve({
    InstanceRequest: ({ headers }) => ["InstanceResponse", headers.accessToken === good ? OK : refusal(403)],
  });
  let logins = 0;
  await serveHttp(
    (url, form) =>
      url === "/nacos/v1/auth/login" && form.get("password") === "p&ss"
        ? [200, JSON.stringify({ accessToken: `token-${++logins}`, tokenTtl: 18_000 })]
        : [403, "wrong password"],
    Number(server.address.split(":")[1]),
  );
  const { naming } = newClient({ servers: server.address, username: "app", password: "p&ss" });
  await Promise.all(["a", "b"].map((service) => naming.register(service, at(1))));
  assert.is(logins, 1);
  good = "token-2";
  await eventually(() => naming.register("c", at(1)));
  assert.is(logins, 2);

  const stranger = newClient({ servers: server.address, username: "app", password: "guess" });
  assert.is((await failure(stranger.naming.register("a", at(1)))).code, "login");
});

test("a token is replaced as it nears its end", async () => {
  let logins = 0;
  const address = await serveHttp(() => [
    200,
    JSON.stringify({ accessToken: `t${++logins}`, tokenTtl: 0.1 }),
  ]);
  const login = new Login({ username: "app", password: "p" });
  assert.is(await login.token(address), "t1");
  await eventually(async () => assert.is.not(await login.token(address), "t1"));
});

test("an operator's list rules while the switch is on", async () => {
  const server = await serve();
  const client = newClient({ servers: server.address, cacheDir: temporaryDirectory(), refreshMs: 20 });
  const heard = [];
  putFile(client, "failover/services/DEFAULT_GROUP@@web.json", '\uFEFF[{"ip":"127.0.0.1","port":9}]\r\n');
  await client.naming.subscribe("web", ({ instances }) => heard.push(...ports(instances)));
  putFile(client, "failover/switch", "\uFEFFON\r\n");
  await becomes(() => heard, [1, 9]);
  await server.pushList([at(2)], 101);
  assert.equal([heard, ports(await client.naming.query("web"))], [[1, 9], [9]]);
  putFile(client, "failover/switch", "0");
  await becomes(() => heard, [1, 9, 2]);
});

test("a config's failover file rules while it exists", async () => {
  const server = await serve();
  const client = newClient({ servers: server.address, cacheDir: temporaryDirectory(), refreshMs: 20 });
  const heard = [];
  putFile(client, "failover/configs/DEFAULT_GROUP@@app", "by hand");
  await client.config.listen("app", ({ source }) => heard.push(source));
  assert.is((await client.config.get("app")).content, "by hand");
  rmSync(join(client.directory, "failover"), { recursive: true });
  await becomes(() => heard, ["failover", "server"]);
});

test("a snapshot is private, stays in its directory, and goes when its config has", async () => {
  const server = await serve();
  const cacheDir = join(temporaryDirectory(), "cache");
  const filesAfterGet = async () => {
    const client = newClient({ servers: server.address, cacheDir, namespace: "..", group: "../.." });
    await client.config.get("../../x");
    await client.close();
    const paths = readdirSync(join(cacheDir, ".."), { recursive: true }).map((path) =>
      join(cacheDir, "..", path),
    );
    return paths.filter((path) => statSync(path).isFile());
  };
  const [file] = await filesAfterGet();
  assert.is(file, join(cacheDir, "%2e.", "configs", "%2e.%2f..@@..%2f..%2fx.json"));
  assert.is(statSync(file).mode & 0o077, 0);
  server.state.content = undefined;
  assert.equal(await filesAfterGet(), []);
});

test("any text makes one short file name of its own", () => {
  const texts = fc.string({
    unit: fc.constantFrom(..."./\\%2e\0a一"),
    minLength: 1,
    maxLength: 300,
    size: "medium",
  });
  const holds = (a, b) =>
    /^[^./\\\0][^/\\\0]{0,199}$/.test(fileName(a)) && (a === b || fileName(a) !== fileName(b));
  fc.assert(fc.property(texts, texts, holds), { seed: 1 });
});

test("damaged cache files are ignored with a warning", async () => {
  const client = newClient({ servers: await nowhere(), cacheDir: temporaryDirectory(), timeoutMs: 300 });
  putFile(client, "services/DEFAULT_GROUP@@web.json", '{"key":"DEFAULT_GROUP@@web","hosts":[{"ip"');
  putFile(
    client,
    "configs/DEFAULT_GROUP@@app.json",
    JSON.stringify({ key: "DEFAULT_GROUP@@app", content: "onf", md5: md5("one") }),
  );
  assert.is((await failure(client.naming.instances("web"))).code, "unreachable");
  assert.is((await failure(client.config.get("app"))).code, "unreachable");
  assert.is(client.warnings.filter((warning) => warning.startsWith("ignored ")).length, 2);
});

test("a signal or a close ends a call that is waiting", async () => {
  const server = await serve({ ConfigQueryRequest: () => {} });
  for (const servers of [server.address, await nowhere()]) {
    const client = newClient({ servers, timeoutMs: 600_000 });
    const unaborted = failure(client.config.get("app"));
    assert.is(
      (await failure(client.config.get("app", { signal: AbortSignal.timeout(50) }))).name,
      "TimeoutError",
    );
    await client.close();
    assert.is((await unaborted).code, "client-closed");
  }
});

test("a push that makes no sense is passed over", async () => {
  const server = await serve();
  const { naming } = newClient({ servers: server.address });
  await naming.instances("web");
  server.streams[0].write(encodeMessage("NotifySubscriberRequest", { requestId: "bad" }));
  await server.pushList([at(2)], 101);
  await becomes(async () => ports(await naming.instances("web")), [2]);
});

test("instances are chosen in proportion to their weights", () => {
  const instances = [at(1, { weight: 1 }), at(2, { weight: 0 }), at(3, { weight: 3 })].map(instanceOf);
  const chosen = [0, 0.24, 0.25, 0.999].map((chance) => choiceAmong(instances)(chance).port);
  assert.equal(chosen, [1, 1, 3, 3]);
});

test("wrong options are named", () => {
  assert.throws(() => newClient({}), /either servers or addressServer/);
  assert.throws(() => newClient({ servers: "a b:c" }), /not a server address/);
  assert.throws(() => newClient({ servers: "127.0.0.1", pollMs: -1 }), /pollMs/);
  assert.throws(() => newClient({ servers: "127.0.0.1", username: "app" }), /both username and password/);
});

test("importing the client loads none of the server", () => {
  const hook = `export function load(url, context, next) {
    if (/dist\\/(?!src\\/(client|wire|model|base)\\/)(src|workers)/.test(url) && !url.includes("node_modules")) throw new Error(url);
    return next(url, context);
  }`;
  const load = (name) => {
    const program = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hook)}`)}); await import("${name}");`;
    execFileSync(process.execPath, ["--input-type=module", "-e", program], { stdio: "pipe" });
  };
  load("muster-registry/client");
  assert.throws(() => load("muster-registry"));
});

test.run();

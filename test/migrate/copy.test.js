import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { copy } from "#src/migrate/copy.js";
import { parseUserExport } from "#src/migrate/user-export.js";
import { ADMIN_PASSWORD, logIn, ok, passwordOf, tryLogin, WITH_LOGIN } from "../access/support.js";
import { httpOf } from "../http/support.js";
import { freePort } from "../support/process.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { assertEstate, fillEstate } from "./estate.js";
import { migrate } from "./support.js";

const test = suite("muster migrate");
const PORT = 3306;
const usersCsv = (username, password) => `username,password\n${username},${hashSync(password, 4)}\n`;

let nodes;
let ends;
let onSource;
let onTarget;

const run = (options) => copy({ ...ends, progress() {}, ...options });
const namesIn = (findings) => findings.map(({ kind, name, outcome }) => `${outcome} ${kind} ${name}`);
const publish = (http, tenant, dataId, fields) =>
  ok(http("POST /v1/cs/configs", {}, { form: { tenant, group: "G", dataId, ...fields } }));
const read = async (tenant, dataId) =>
  (await onTarget("GET /v1/cs/configs", { tenant, group: "G", dataId, show: "all" })).json;

test.before(async () => {
  const shared = { ...WITH_LOGIN, placement: "single" };
  nodes = await Promise.all([{ ...shared, contextPath: "/old/registry" }, shared].map(startTestServer));
  const login = { username: "nacos", password: ADMIN_PASSWORD };
  ends = {
    from: { address: `http://${nodes[0].address}/old/registry`, ...login },
    to: { address: nodes[1].address, ...login },
  };
  const http = httpOf(nodes[0]);
  const { accessToken } = (await ok(http("POST /v1/auth/login", login))).json;
  onSource = (place, query, options) => http(place, { ...query, accessToken }, options);
  onTarget = await logIn(nodes[1]);
  await fillEstate(onSource, PORT);
});
test.after(() => Promise.all(nodes.map((node) => node.stop())));

test("a dry run names what it would copy, and writes nothing", async () => {
  const first = await run({ dryRun: true });
  assert.ok(namesIn(first.planned).includes("copied gray version dev/SHOP/app.yaml tag_blue"));
  assert.deepEqual(namesIn(first.notBrought), ["failed user alice"]);
  assert.deepEqual(await run({ dryRun: true }), first);
  assert.equal((await onTarget("GET /v1/console/namespaces")).json.data.length, 1);
});

test("the command brings everything, and a second run finds it all the same", async () => {
  const labels = { namespaceId: "dev", groupName: "SHOP", dataId: "app.yaml" };
  await ok(
    onSource("POST /v3/muster/config/gray", { ...labels, name: "n", labels: "zone=a", content: "for a" }),
  );
  const [users, secret] = ["users.csv", "secret"].map((name) => join(temporaryDirectory(), name));
  writeFileSync(users, `\ufeff${usersCsv("alice", passwordOf("alice"))}`);
  writeFileSync(secret, `${ADMIN_PASSWORD}\r\n`);
  const args = ["--from", ends.from.address, "--address", ends.to.address, "--users", users];
  const env = { MUSTER_FROM_PASSWORD_FILE: secret, MUSTER_PASSWORD: ADMIN_PASSWORD };
  const first = await migrate(args, env);
  assert.equal(first.code, 0, first.output);
  assert.match(first.output, /^config +0 +2 +0 +0 +0$/m);
  await assertEstate(nodes[1], onTarget, PORT);
  const gray = await onTarget("GET /v3/muster/config/gray", { ...labels, grayName: "label_n" });
  assert.equal(gray.json.data.content, "for a");

  const second = await migrate(args, env);
  assert.equal(second.code, 0, second.output);
  assert.equal(second.output.match(/^[a-z ]+ [1-9] +0 +0 +0 +0$/gm).length, 9, second.output);
});

test("what differs is named and kept, until told otherwise, and nothing is deleted", async () => {
  await publish(onSource, "clash", "content", { content: "theirs" });
  await publish(onSource, "clash", "details", { content: "same" });
  await publish(onTarget, "clash", "content", { content: "ours" });
  await publish(onTarget, "clash", "details", { content: "same", desc: "ours" });
  await publish(onTarget, "clash", "extra", { content: "ours" });
  const service = { namespaceId: "clash", serviceName: "s" };
  for (const [at, http] of [onSource, onTarget].entries()) {
    await ok(http("POST /v1/console/namespaces", { customNamespaceId: "clash", namespaceName: `name${at}` }));
    await ok(http("POST /v1/ns/service", { ...service, protectThreshold: 0.5 + at / 10 }));
    await ok(
      http("POST /v1/ns/instance", {
        ...service,
        ip: "127.0.0.1",
        port: 1,
        ephemeral: false,
        weight: 2 + at,
      }),
    );
    await ok(http("POST /v1/auth/users", { username: "bob", password: `password ${at}` }));
  }
  await ok(onSource("POST /v1/auth/roles", { username: "bob", role: "shop" }));
  const options = { namespaces: ["clash"], users: parseUserExport(usersCsv("bob", "password 0")) };
  assert.deepEqual(namesIn((await run(options)).notBrought), [
    "differs namespace clash",
    "differs config clash/G/content",
    "differs config clash/G/details",
    "differs service clash/DEFAULT_GROUP/s",
    "differs instance clash/DEFAULT_GROUP/s 127.0.0.1:1",
    "differs user bob",
    "failed role shop of bob",
  ]);
  assert.equal((await read("clash", "content")).content, "ours");
  await ok(tryLogin(nodes[1], "bob", "password 1"));

  assert.deepEqual((await run({ ...options, overwrite: true })).notBrought, []);
  assert.equal((await read("clash", "content")).content, "theirs");
  assert.ok(!(await read("clash", "details")).desc);
  assert.equal((await read("clash", "extra")).content, "ours");
  await ok(tryLogin(nodes[1], "bob", "password 0"));
});

test("a config that changes during the copy fails the comparison", async () => {
  await publish(onSource, "busy", "a", { content: "1" });
  const edit = new URL(`${ends.from.address}/v1/cs/configs?tenant=busy&group=G&dataId=a&content=2`);
  for (const name of ["username", "password"]) edit.searchParams.set(name, ends.from[name]);
  // In another process, so that the edit is over before the comparison goes on.
  const editNow = () =>
    execFileSync(process.execPath, ["-e", "fetch(process.argv[1], { method: 'POST' })", edit.href]);
  const progress = (line) => line === "comparing configs" && editNow();
  const { notBrought } = await run({ namespaces: ["busy"], only: ["configs"], progress });
  assert.deepEqual(namesIn(notBrought), ["differs config busy/G/a"]);
});

test("more configs than a batch holds all arrive", async () => {
  for (let batch = 0; batch < 3; batch++) {
    const configs = Array.from({ length: 200 }, (_none, at) => ({
      groupName: `G${batch}`,
      dataId: `d${at}`,
      content: `${at}`,
    }));
    const sent = { body: JSON.stringify(configs), headers: { "content-type": "application/json" } };
    await ok(onSource("POST /v3/muster/config/batch", { namespaceId: "many" }, sent));
  }
  assert.deepEqual((await run({ namespaces: ["many"], only: ["configs"] })).notBrought, []);
  const query = { tenant: "many", search: "accurate", dataId: "", group: "" };
  assert.equal((await onTarget("GET /v1/cs/configs", query)).json.totalCount, 600);
});

test("an ephemeral instance's override goes to its twin, and is named where there is none", async () => {
  const instance = (port) => ({ namespaceId: "tuned", serviceName: "s", ip: "127.0.0.1", port });
  for (const port of [1, 2]) {
    await ok(onSource("POST /v1/ns/instance", instance(port)));
    await ok(onSource("PUT /v1/ns/instance", { ...instance(port), enabled: false }));
  }
  await ok(onTarget("POST /v1/ns/instance", instance(1)));
  const { notes, notBrought } = await run({ namespaces: ["tuned"], only: ["services"] });
  assert.deepEqual(notBrought, []);
  assert.match(notes.join(), /^tuned\/DEFAULT_GROUP\/s 127.0.0.1:2 is disabled/);
  assert.equal((await onTarget("GET /v1/ns/instance", instance(1))).json.enabled, false);
  assert.equal((await onTarget("GET /v1/ns/instance", instance(2))).status, 404);
});

test("only an administrator imports a user, and only with a hash that is quick enough to check", async () => {
  const user = { username: "mallory", passwordHash: hashSync("x", 4) };
  const alice = await logIn(nodes[1], "alice", passwordOf("alice"));
  for (const verb of ["import", "compare"])
    assert.equal((await alice(`POST /v3/muster/user/${verb}`, user)).status, 403);
  for (const passwordHash of ["plain", user.passwordHash.replace("$04$", "$31$")])
    assert.equal((await onTarget("POST /v3/muster/user/import", { ...user, passwordHash })).status, 400);
});

test("a wrong address, path, login or flag is refused with the cause", async () => {
  const from = (changes) => run({ from: { ...ends.from, ...changes } });
  await assert.rejects(
    from({ address: nodes[0].address }),
    /neither Nacos nor Muster: check the port and the context path/,
  );
  await assert.rejects(from({ password: undefined, loginHint: "a hint" }), /403.*login is required.*a hint/);
  await assert.rejects(from({ password: "wrong" }), /did not log nacos in/);
  const nobody = ["--from", `127.0.0.1:${await freePort()}`, "--address", ends.to.address];
  const [down, misplaced] = await Promise.all([
    migrate(nobody),
    migrate([...nobody, "--follow", "--dry-run"]),
  ]);
  assert.deepEqual([down.code, misplaced.code], [5, 1]);
  assert.match(misplaced.output, /--dry-run does not go with --follow/);
});

test.run();

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { hashSync } from "bcryptjs";
import { copy } from "#src/migrate/copy.js";
import { parseUserExport, readUserExport } from "#src/migrate/user-export.js";
import { ADMIN_PASSWORD, logIn, ok, passwordOf, tryLogin, WITH_LOGIN } from "../access/support.js";
import { httpOf } from "../http/support.js";
import { freePort } from "../support/ports.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { assertEstate, fillEstate } from "./estate.js";
import { migrate, startScriptedNacos } from "./support.js";

const test = suite("muster migrate");
const PORT = 3306;
const usersCsv = (username, password) => `username,password\n${username},${hashSync(password, 4)}\n`;

let nodes;
let ends;
let onSource;
let onTarget;

const run = (options) => copy({ ...ends, progress() {}, ...options });
const namesIn = (findings) => findings.map(({ kind, name, outcome }) => `${outcome} ${kind} ${name}`);
const pageOf = (items, { pageNo = 1 } = {}, size = items.length) => ({
  totalCount: items.length,
  pageItems: items.slice((pageNo - 1) * size, pageNo * size),
});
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
  // Each run logs in twice, which a cheaper hash makes quick.
  const cheap = { username: "nacos", passwordHash: hashSync(ADMIN_PASSWORD, 4), replace: true };
  const headers = { authorization: `Basic ${btoa(`nacos:${ADMIN_PASSWORD}`)}` };
  for (const node of nodes) await ok(httpOf(node)("POST /v3/muster/user/import", cheap, { headers }));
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

  const { counts, notes } = await run({ users: await readUserExport(users) });
  const allSame = counts.filter(([, { same, ...rest }]) => same > 0 && !Object.values(rest).some(Boolean));
  assert.deepEqual([allSame.length, counts.length, notes], [9, 9, []]);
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

test("what was deleted on the source since an earlier copy stays, and is named", async () => {
  const config = { tenant: "gone", group: "G", dataId: "kept" };
  const instance = { namespaceId: "gone", serviceName: "s", ip: "127.0.0.1", port: 1, ephemeral: false };
  await publish(onSource, "gone", "kept", { content: "main" });
  await publish(onTarget, "gone", "kept", { content: "main" });
  await publish(onTarget, "gone", "deleted", { content: "x" });
  await ok(
    onTarget("POST /v1/cs/configs", { ...config, content: "beta" }, { headers: { betaIps: "127.0.0.9" } }),
  );
  await ok(onTarget("POST /v1/ns/instance", instance));
  const { notes } = await run({ namespaces: ["gone"], only: ["configs", "services"] });
  assert.deepEqual(notes, [
    "config gone/G/deleted is only on the target, and stays",
    "gray version gone/G/kept beta is only on the target, and stays",
    "instance gone/DEFAULT_GROUP/s 127.0.0.1:1 is only on the target, and stays",
  ]);
});

/** Lists two configs a page. `before` sees each query first, and may change `configs`. */
async function copyConfigsFrom(tenant, configs, before, options) {
  const items = () =>
    Object.entries(configs).map(([dataId, content]) => ({ tenant, group: "G", dataId, content }));
  const from = await startScriptedNacos("2.4.3", {
    "/v1/cs/configs"(query) {
      if (before(query) === "hide" || query.beta) return undefined;
      if (query.show) return items().find(({ dataId }) => dataId === query.dataId);
      return pageOf([tenant, "*"].includes(query.tenant) ? items() : [], query, 2);
    },
  });
  return run({ from, namespaces: [tenant], only: ["configs"], ...options });
}

test("a config that changes during the copy, or is listed and not given, fails the comparison", async () => {
  const configs = { changing: "1", hidden: "1" };
  const progress = (line) => line === "comparing configs" && Object.assign(configs, { changing: "2" });
  const hide = ({ dataId }) => dataId === "hidden" && "hide";
  const { notBrought } = await copyConfigsFrom("busy", configs, hide, { progress });
  assert.deepEqual(namesIn(notBrought), ["differs config busy/G/changing", "failed config busy/G/hidden"]);
});

test("a deletion between two pages makes the copy skip nothing", async () => {
  const configs = { a: "1", b: "1", c: "1", d: "1" };
  await copyConfigsFrom("paged", configs, ({ pageNo }) => pageNo === "2" && delete configs.a);
  assert.equal((await read("paged", "c")).content, "1");
});

test("a namespace that has configs but is not listed is named, and so is an id that is not listed", async () => {
  const notesWith = async (namespaces) =>
    (await copyConfigsFrom("stray", { a: "1" }, () => {}, { namespaces, dryRun: true })).notes.join("\n");
  assert.match(await notesWith(undefined), /namespace stray has configs/);
  assert.match(await notesWith(["Daily"]), /lists no namespace with the id Daily/);
});

async function copyAccessFrom({ users, roles, permissions }, options) {
  const from = await startScriptedNacos("2.5.1", {
    "/v1/auth/users": () => pageOf(users),
    "/v1/auth/roles": () => pageOf(roles),
    "/v1/auth/permissions": () => pageOf(permissions),
  });
  return run({ from, only: ["users"], ...options });
}

test("a permission that would mean something else on Muster is named, and not brought", async () => {
  const resources = [":*:*", "*:*:config/app.*", "(dev|test):*:*", "dev:.*:*", "p*:*:*", "public:*:*"];
  const { notBrought } = await copyAccessFrom({
    users: [{ username: "carol", password: hashSync("x", 4) }],
    roles: [{ username: "carol", role: "reader" }],
    permissions: resources.map((resource) => ({ role: "reader", resource, action: "r" })),
  });
  assert.deepEqual(
    namesIn(notBrought),
    resources.slice(2).map((resource) => `failed permission r on ${resource} for reader`),
  );
});

test("neither a namesake nor a role of the same name gives anybody a right, unless told", async () => {
  await ok(onTarget("POST /v3/muster/user/import", { username: "dave", passwordHash: hashSync("x", 4) }));
  await ok(onTarget("POST /v1/auth/roles", { username: "dave", role: "ops" }));
  await ok(onTarget("POST /v1/auth/permissions", { role: "ops", resource: "ours:*:*", action: "rw" }));
  const accounts = {
    users: [{ username: "dave" }, { username: "erin", password: hashSync("y", 4) }],
    roles: [
      { username: "dave", role: "theirs" },
      { username: "erin", role: "ops" },
    ],
    permissions: [{ role: "ops", resource: "theirs:*:*", action: "rw" }],
  };
  const { notBrought, notes } = await copyAccessFrom(accounts);
  assert.deepEqual(namesIn(notBrought), [
    "failed role ops of erin",
    "failed role theirs of dave",
    "failed permission rw on theirs:*:* for ops",
  ]);
  for (const note of [/user dave was not compared/, /role ops of dave is only/, /ours:\*:\* for ops is only/])
    assert.match(notes.join(), note);
  assert.deepEqual((await copyAccessFrom(accounts, { overwrite: true })).notBrought, []);
});

test("an old export brings back neither a deleted user nor a former password", async () => {
  const users = parseUserExport(usersCsv("frank", "former") + usersCsv("left", "x"));
  const listed = [{ username: "frank", password: hashSync("present", 4) }];
  const { notes } = await copyAccessFrom({ users: listed, roles: [], permissions: [] }, { users });
  assert.match(notes.join(), /user left is in the export but no longer on the source/);
  await ok(tryLogin(nodes[1], "frank", "present"));
  assert.equal((await tryLogin(nodes[1], "left", "x")).status, 403);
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
  assert.match(notes.at(-1), /^tuned\/DEFAULT_GROUP\/s 127.0.0.1:2 is disabled/);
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

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { test } from "uvu";
import { defaultAuth } from "#src/node/settings/resolve.js";
import { eventually } from "../support/eventually.js";
import { MUSTER, startProcess } from "../support/process.js";
import { startTestServer } from "../support/server.js";
import {
  ADMIN_PASSWORD,
  createUser,
  httpAt,
  logIn,
  ok,
  passwordOf,
  tryLogin,
  WITH_LOGIN,
} from "./support.js";

const linesOf = ({ output }, message) =>
  output
    .split("\n")
    .filter((line) => line.includes(`"msg":"${message}"`))
    .map((line) => JSON.parse(line));

test("login is on for any host but loopback", () => {
  assert.deepEqual(["127.0.0.1", "127.8.0.1", "::1"].map(defaultAuth), ["off", "off", "off"]);
  assert.deepEqual(["0.0.0.0", "::", "10.0.0.1"].map(defaultAuth), ["on", "on", "on"]);
});

test("a generated password is left in a private file, and a lost one is reset offline", async () => {
  const server = await startTestServer({ auth: "on" });
  const { dataDir } = server.settings;
  const generated = () => readFileSync(join(dataDir, "admin-password"), "utf8").trim();
  const first = generated();
  await createUser(await logIn(server, "nacos", first), "kept");
  for (const name of readdirSync(dataDir)) assert.equal(statSync(join(dataDir, name)).mode & 0o077, 0, name);

  const reset = () =>
    promisify(execFile)(process.execPath, [MUSTER, "reset-password", "--data-dir", dataDir]);
  await assert.rejects(reset(), /another node is using it/);
  await server.stop();
  assert.match((await reset()).stdout, /admin-password/);

  const again = await startTestServer({ ...WITH_LOGIN, dataDir });
  for (const old of [first, ADMIN_PASSWORD]) assert.equal((await tryLogin(again, "nacos", old)).status, 403);
  await logIn(again, "nacos", generated());
  await logIn(again, "kept", passwordOf("kept"));
  await again.stop();
});

test("report mode serves everybody and lists them; the log tells who changed what, and no secret", async () => {
  const node = await startProcess({
    flags: ["--auth", "report", "--acceptors", "1", "--log-level", "debug"],
    env: { MUSTER_ADMIN_PASSWORD: ADMIN_PASSWORD },
  });
  const http = httpAt(node);
  const admin = await logIn(node);
  await createUser(admin, "reader", { ":*:*": "r" });
  const config = { dataId: "a", group: "G", content: "the content" };
  const headers = { "User-Agent": "old-script", "X-Forwarded-For": "10.0.0.9" };
  for (let n = 0; n < 2; n++) await ok(http("POST /v1/cs/configs", config, { headers }));
  await ok(http("POST /v1/cs/configs", { ...config, username: "reader", password: passwordOf("reader") }));
  await ok(http("GET /v1/cs/configs", { ...config, username: "reader", password: "a typo" }));
  assert.equal((await http("DELETE /v1/auth/users", { username: "reader" })).status, 403);

  const refusals = (await admin("GET /v3/auth/refusals")).json.data;
  assert.deepEqual(refusals.map((one) => [one.ip, one.operation, one.user, one.count].join(" ")).sort(), [
    "127.0.0.1 config.publish  2",
    "127.0.0.1 config.publish reader 1",
    "127.0.0.1 config.query  1",
    "127.0.0.1 user.delete  1",
  ]);
  assert.equal(refusals.find(({ count }) => count === 2).app, "old-script");
  await eventually(() => assert.equal(linesOf(node, "refused a caller").length, 1));
  assert.equal(linesOf(node, "would refuse a caller").length, 3);
  assert.deepEqual(
    linesOf(node, "audit").map((line) =>
      [line.user, line.operation, line.username ?? line.role ?? line.on].join(" "),
    ),
    [
      "nacos user.create reader",
      "nacos role.add reader",
      "nacos permission.add reader",
      " config.publish public:G:config/a",
      " config.publish public:G:config/a",
      "reader config.publish public:G:config/a",
    ],
  );
  await ok(admin("PUT /v3/muster/config/retention", { maxAgeMs: 86_400_000 }));
  await eventually(() => assert.equal(linesOf(node, "audit").at(-1).maxAgeMs, 86_400_000));
  await node.stop();
  for (const secret of [ADMIN_PASSWORD, passwordOf("reader"), "a typo", admin.token, config.content, "$2b$"])
    assert.equal(node.output.includes(secret), false, secret);
});

test.run();

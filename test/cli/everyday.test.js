import { rejects } from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import * as assert from "uvu/assert";
import { planUpload } from "#src/cli/config-files.js";
import { exitCodeOf } from "#src/cli/everyday.js";
import { lineDiff } from "#src/cli/line-diff.js";
import { AdminClient, AdminError } from "#src/client/admin/index.js";
import { MAX_CONTENT_BYTES } from "#src/model/config.js";
import { ADMIN_PASSWORD, WITH_LOGIN } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { MUSTER } from "../support/process.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { commandsWith } from "./support.js";

const test = suite("everyday commands");
let server;
let admin;
let environment;
test.before(async () => {
  server = await startTestServer(WITH_LOGIN);
  admin = new AdminClient({ address: server.address, username: "nacos", password: ADMIN_PASSWORD });
  environment = { ...process.env, MUSTER_ADDRESS: server.address, MUSTER_PASSWORD: ADMIN_PASSWORD };
});
test.after(() => server.stop());

const { exits, ok } = commandsWith(() => environment);
const config = (dataId, namespaceId, groupName = "app") => ({ namespaceId, groupName, dataId });

test("an instance is registered, overridden, listed and removed", async () => {
  await ok("service create db --protect-threshold 0.5 --metadata owner=a=\u001b");
  await ok("instance register db 127.0.0.1:5432 --metadata zone=a");
  await ok("instance set db 127.0.0.1:5432 --weight 3 --enabled false");
  assert.match(
    await ok("instance list db"),
    /^127.0.0.1:5432 +DEFAULT +\w+, disabled +3 +persistent +zone=a$/m,
  );
  assert.match(await ok("service get db"), /db +persistent +0.5 +owner=a=\\u001b/);
  assert.is(JSON.parse(await ok("service list --json"))[0].name, "db");
  await exits(3, "instance deregister db 127.0.0.1:1");
  await ok("instance deregister db 127.0.0.1:5432");
  await ok("service delete db");
  await exits(3, "service get db");
});

test("a config is put, compared, watched and rolled back", async () => {
  await ok("config put a.yml -", { input: "\uFEFFa: 1\r\nb: é\r\n" });
  assert.is(await ok("config get a.yml"), "a: 1\r\nb: é\r\n");
  const watcher = spawn(process.execPath, [MUSTER, "config", "watch", "a.yml", "--json"], {
    env: environment,
  });
  let watched = "";
  watcher.stdout.on("data", (text) => {
    watched += text;
  });
  try {
    const input = "a: 2\r\nb: é\r\n";
    assert.match(
      await exits(2, "config diff a.yml -", { input }),
      "@@ -1,2 +1,2 @@\n-a: 1\r\n+a: 2\r\n b: é\r\n",
    );
    await exits(1, `config put a.yml - --if-md5 ${"0".repeat(32)}`, { input });
    await ok("config put a.yml -", { input });
    await eventually(() => assert.match(watched, '"content":"a: 2'));
  } finally {
    watcher.kill("SIGINT");
  }
  assert.equal(await once(watcher, "exit"), [0, null]);
  await ok("config rollback a.yml");
  const { content, type } = await admin.configs.get(config("a.yml", "public", "DEFAULT_GROUP"));
  assert.equal([content, type], ["a: 1\r\nb: é\r\n", "yaml"]);
  assert.equal((await ok("config history a.yml")).match(/updated|created/g), [
    "updated",
    "updated",
    "created",
  ]);
});

test("a directory is synced whole or not at all, and only within its groups", async () => {
  const directory = temporaryDirectory();
  const listed = async () => (await admin.configs.list("up")).map(({ dataId }) => dataId).sort();
  mkdirSync(join(directory, "app"));
  for (const [name, content] of Object.entries({
    new: "n",
    old: "changed",
    ".hidden": "h",
    odd: Buffer.from([0xe9]),
  }))
    writeFileSync(join(directory, "app", name), content);
  for (const id of [config("old", "up"), config("stale", "up"), config("foreign", "up", "other")])
    await admin.configs.publish(id, { content: "x" });

  assert.match(await exits(1, `config sync ${directory} -n up --delete`), "odd is not UTF-8");
  writeFileSync(join(directory, "app", "odd"), "é");
  const plan = JSON.parse(await exits(2, `config sync ${directory} -n up --delete --dry-run --json`));
  assert.equal(
    plan.map(({ action }) => action),
    ["create", "create", "update", "delete"],
  );
  assert.equal(await listed(), ["foreign", "old", "stale"]);
  await ok(`config sync ${directory} -n up --delete`);
  assert.equal(await listed(), ["foreign", "new", "odd", "old"]);
  await ok(`config sync ${directory} -n up --delete --dry-run`);
});

test("what was pulled needs no push, even with a byte-order mark", async () => {
  const directory = temporaryDirectory();
  await admin.configs.publish(config("marked", "mark"), { content: "\uFEFFa=1" });
  await ok(`config sync ${directory} -n mark --pull`);
  await ok(`config sync ${directory} -n mark --dry-run`);
  await ok(`config diff marked ${directory}/app/marked -n mark -g app`);
});

test("a sync deletes no config that has changed since it began, and does not begin with a file too large", async () => {
  const directory = temporaryDirectory();
  mkdirSync(join(directory, "app"));
  await admin.configs.publish(config("busy", "race"), { content: "old" });
  const [deletion] = await planUpload(admin.configs, "race", directory, true);
  await admin.configs.publish(config("busy", "race"), { content: "new" });
  await rejects(deletion.carryOut(), /busy has changed/);
  writeFileSync(join(directory, "app", "huge"), "x".repeat(MAX_CONTENT_BYTES + 1));
  await rejects(planUpload(admin.configs, "race", directory, false), /huge is over/);
});

test("a command that found nothing to act on does not claim success", async () => {
  await Promise.all([
    exits(3, "config delete misspelt"),
    exits(3, "config history misspelt"),
    exits(3, "namespace delete misspelt"),
    exits(3, "user delete misspelt"),
    exits(3, `config put deleted - --if-md5 ${"0".repeat(32)}`, { input: "x" }),
    exits(1, "instance set db 127.0.0.1:5432").then((text) => assert.match(text, "one of --weight")),
  ]);
});

test("a watch ends when its reader has", async () => {
  const watcher = spawn(process.execPath, [MUSTER, "config", "watch", "unread"], {
    env: environment,
    timeout: 30_000,
    killSignal: "SIGKILL",
  });
  watcher.stdout.destroy();
  assert.equal(await once(watcher, "exit"), [0, null]);
});

test("a write whose outcome is unknown does not exit as one that was refused", () => {
  assert.equal(
    [500, 504, 400].map((status) => exitCodeOf(new AdminError("", status))),
    [5, 5, 1],
  );
});

test("a pull writes nothing outside its directory", async () => {
  const [parent, elsewhere] = [temporaryDirectory(), temporaryDirectory()];
  for (const id of [config("a", "down"), config("escaped", "down", ".."), config("b", "down", "linked")])
    await admin.configs.publish(id, { content: "x" });
  mkdirSync(join(parent, "d"));
  symlinkSync(elsewhere, join(parent, "d", "linked"));
  assert.match(await exits(1, `config sync ${join(parent, "d")} -n down --pull`), "is a link");
  assert.equal(
    [readFileSync(join(parent, "d/app/a"), "utf8"), readdirSync(parent), readdirSync(elsewhere)],
    ["x", ["d"], []],
  );
});

test("a user gets what is granted, and exit codes tell failures apart", async () => {
  await ok("user create ada", { input: "a long password\r\n" });
  await ok("user add-role ada readers");
  await ok("user grant readers public:*:* r");
  assert.match(await ok("user list"), /ada +readers +public:\*:\*=r/);
  const env = { MUSTER_USERNAME: "ada", MUSTER_PASSWORD: "a long password" };
  assert.match(await exits(3, "config get absent", { env }), "no such config: public/DEFAULT_GROUP/absent");
  await exits(4, "config delete absent", { env });
  await ok("user grant readers prod:*:* rw");
  assert.match(await exits(3, "user revoke readers prod:*:* w"), "rw on prod:*:*");
  await ok("user revoke readers prod:*:* rw");
  await exits(5, `config list --address 127.0.0.1:${await freePort()}`);
});

test("the password may be a file, and a command that lacks one names the variable", async () => {
  const folder = temporaryDirectory();
  writeFileSync(join(folder, "password"), `\uFEFF${ADMIN_PASSWORD}\r\n`);
  const env = { MUSTER_PASSWORD: "", MUSTER_PASSWORD_FILE: join(folder, "password") };
  await Promise.all(
    ["user list", `doctor ${server.address}`, `backup ${join(folder, "backup")}`].map((line) =>
      ok(line, { env }),
    ),
  );
  assert.match(await exits(4, "user list", { env: { MUSTER_PASSWORD: "" } }), "MUSTER_PASSWORD is not set");
});

test("the doctor names each of the usual mistakes", async () => {
  await ok("namespace create 7f3a --name prod");
  assert.match(await ok("namespace list"), /7f3a +prod/);
  await ok(`doctor ${server.address} -n 7f3a`);
  assert.match(await exits(1, `doctor ${server.address} -n prod`), "the id 7f3a, not prod");
  assert.match(await exits(1, `doctor ${server.address} -n typo`), /typo was never created.*may read .*7f3a/);
  assert.match(
    await exits(1, `doctor ${server.address}`, { env: { MUSTER_PASSWORD: "wrong" } }),
    /login +FAILED/,
  );

  const port = await freePort();
  assert.match(await exits(1, `doctor 127.0.0.1:${port}`), /http +FAILED/);
  const httpOnly = createServer((socket) => {
    const onward = connect(Number(server.address.split(":")[1]), "127.0.0.1");
    for (const end of [socket, onward]) end.on("error", () => {});
    socket.pipe(onward).pipe(socket);
  }).listen(port, "127.0.0.1");
  const report = await exits(1, `doctor 127.0.0.1:${port}`).finally(() => httpOnly.close());
  assert.match(report, new RegExp(`grpc +FAILED +SDKs need port ${port + 1000}`));
});

test("a diff shows changes far apart as hunks of their own", () => {
  const lines = Array.from({ length: 12 }, (_, at) => `${at + 1}\n`);
  const after = ["0\n", ...lines.slice(0, 11), "12"].join("");
  assert.is(
    lineDiff(lines.join(""), after),
    "@@ -1,3 +1,4 @@\n+0\n 1\n 2\n 3\n@@ -9,4 +10,4 @@\n 9\n 10\n 11\n-12\n+12\n\\ No newline at end of file\n",
  );
  assert.equal([lineDiff("", "a\n"), lineDiff("a", "a")], ["@@ -0,0 +1,1 @@\n+a\n", ""]);
});

test("a diff of a long text whose first and last lines changed shows only those", () => {
  const middle = Array.from({ length: 5000 }, (_, at) => `${at}\n`).join("");
  assert.equal(lineDiff(`a\n${middle}b\n`, `c\n${middle}d\n`).match(/^[+-].*/gm), ["-a", "+c", "-b", "+d"]);
});

test.run();

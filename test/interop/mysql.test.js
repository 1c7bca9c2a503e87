import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { userInfo } from "node:os";
import { join } from "node:path";
import { createConnection } from "mysql2/promise";
import * as assert from "uvu/assert";
import { probe } from "#src/probes/probe.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";

/* Needs `mariadbd` and `mariadb-install-db`, as Debian's mariadb-server has them. */

const READ_ONLY_QUERY = "show global variables where variable_name='read_only'";
const test = suite("MySQL health checks");
const env = { ...process.env, PATH: `${process.env.PATH}:/usr/sbin` };
let port;
let database;
let root;

function check(settings) {
  const checker = { type: "MYSQL", user: "checker", pwd: "pä,ss?&", cmd: "select 1", ...settings };
  return probe({ ip: "127.0.0.1", port, checker }, 20_000);
}

test.before(async () => {
  const folder = temporaryDirectory();
  const socketPath = join(folder, "socket");
  const flags = [
    "--no-defaults",
    `--datadir=${join(folder, "data")}`,
    `--user=${userInfo().username}`,
    "--skip-name-resolve",
  ];
  execFileSync(
    "mariadb-install-db",
    [...flags, "--auth-root-authentication-method=normal", "--skip-test-db"],
    { env, stdio: "pipe" },
  );
  port = await freePort();
  database = spawn(
    "mariadbd",
    [...flags, "--bind-address=127.0.0.1", `--port=${port}`, `--socket=${socketPath}`],
    { env, stdio: "ignore" },
  );
  process.on("exit", () => database.kill("SIGKILL"));
  root = await eventually(() => createConnection({ socketPath, user: "root" }), 60_000);
  await root.query("create user checker identified by 'pä,ss?&'");
});

test.after(() => {
  root?.destroy();
  database?.kill("SIGKILL");
});

test("a statement that runs passes, and the server sees a polite goodbye", async () => {
  for (const cmd of ["select 1", "do 1", "select * from information_schema.collations", READ_ONLY_QUERY]) {
    assert.equal(await check({ cmd }), { outcome: "passed" });
  }
  await eventually(async () => {
    const [rows] = await root.query(
      "show global status where variable_name in ('Aborted_clients', 'Threads_connected')",
    );
    assert.equal(Object.fromEntries(rows.map(Object.values)), {
      Aborted_clients: "0",
      Threads_connected: "1",
    });
  });
});

test("a wrong password or a failing statement is down, with the server's reason", async () => {
  for (const [settings, reason] of [
    [{ pwd: "wrong" }, /Access denied/],
    [{ cmd: "select nothing" }, /Unknown column/],
    [{ cmd: "select 1; select 2" }, /syntax/],
  ]) {
    const result = await check(settings);
    assert.is(result.outcome, "down");
    assert.match(result.reason, reason);
  }
});

test("a read-only server fails the read_only statement and no other", async () => {
  await root.query("set global read_only = 1");
  assert.equal(await check({ cmd: READ_ONLY_QUERY }), {
    outcome: "failed",
    reason: "the server is read-only",
  });
  assert.is((await check()).outcome, "passed");
});

test("a statement that hangs runs out of time", async () => {
  const checker = { type: "MYSQL", user: "checker", pwd: "pä,ss?&", cmd: "select sleep(30)" };
  assert.equal(await probe({ ip: "127.0.0.1", port, checker }, 200), {
    outcome: "failed",
    reason: "no answer within 200 ms",
  });
});

test("a server that has died is down", async () => {
  await root.end();
  database.kill("SIGKILL");
  await once(database, "exit");
  assert.is((await check()).outcome, "down");
});

test.run();

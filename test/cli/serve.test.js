import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { availableParallelism } from "node:os";
import { dirname, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { usableCores } from "#src/node/machine.js";
import { optionsFrom } from "#src/node/settings/environment.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { ServerProcess, startProcess } from "../support/process.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";

async function refusal(options) {
  const server = new ServerProcess({ port: await freePort(), ...options }).spawn();
  assert.is(await server.exited, 1);
  assert.is(server.output.trimEnd().split("\n").length, 1, server.output);
  return server.output;
}

test("start-up logs where it listens, and SIGTERM stops it cleanly", async () => {
  const server = await startProcess();
  const lines = () =>
    server.output
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
  const { http, grpc, dataDir, login } = await eventually(
    () => lines().find(({ http }) => http) ?? assert.unreachable(),
  );
  assert.equal(
    [http, grpc, dataDir, login],
    [`http://${server.address}/nacos`, `127.0.0.1:${server.port + 1000}`, server.dataDir, "off"],
  );
  assert.is(await (await fetch(`${http}/v1/console/health/liveness`)).text(), "OK");
  assert.is(await server.stop("SIGTERM"), 0);
  assert.is(lines().at(-1).msg, "the node has stopped");
});

test("SIGTERM to npm start stops the node, and not only the shell between them", async () => {
  const port = await freePort();
  const npm = spawn("npm", ["start", "--", "--port", port, "--data-dir", temporaryDirectory()], {
    cwd: new URL("../..", import.meta.url),
    env: { ...process.env, npm_config_update_notifier: "false" },
    stdio: "ignore",
    detached: true,
  });
  const exited = once(npm, "exit");
  try {
    const readiness = `http://127.0.0.1:${port}/nacos/v1/console/health/readiness`;
    await eventually(async () => assert.is(await (await fetch(readiness)).text(), "OK"), 60_000);
    npm.kill("SIGTERM");
    assert.equal(await exited, [0, null]);
  } catch (error) {
    process.kill(-npm.pid, "SIGKILL");
    throw error;
  }
});

test("a busy port ends start-up with one line that names it", async () => {
  const port = await freePort();
  const squatter = createServer().listen(port + 1000, "127.0.0.1");
  await once(squatter, "listening");
  assert.match(
    await refusal({ port }),
    `cannot listen for gRPC on 127.0.0.1 port ${port + 1000}: the port is already in use`,
  );
  squatter.close();
});

test("a bad setting ends start-up with one line that names it", async () => {
  assert.match(
    await refusal({ flags: ["--acceptors", "two"] }),
    '--acceptors must be a whole number from 1 to 64, not "two"',
  );
  assert.match(
    await refusal({ env: { MUSTER_LOG_LEVEL: "loud\nx" } }),
    "MUSTER_LOG_LEVEL must be one of debug,",
  );
  assert.match(await refusal({ port: 65_000 }), "--port 65000 leaves no room");
  assert.match(
    await startTestServer({ prot: 1 }).then(assert.unreachable, String),
    'there is no setting "prot"',
  );
});

test("a flag beats its variable, and variables that only look like ours are ignored", () => {
  const variables = {
    MUSTER_HOST: "::1",
    MUSTER_LOG_LEVEL: "WARN",
    MUSTER_DATA_DIR: "",
    MUSTER_PORT: "tcp://127.0.0.1:8848",
  };
  assert.equal(optionsFrom({ host: "localhost" }, variables), { host: "localhost", logLevel: "warn" });
});

test("a secret file gives the same secret however an editor saved it", () => {
  const path = join(temporaryDirectory(), "secret");
  const secret = "a-secret-of-enough-length";
  for (const saved of [secret, `${secret}\n`, `\ufeff${secret}\r\n\r\n`]) {
    writeFileSync(path, saved);
    assert.equal(optionsFrom({}, { MUSTER_CLUSTER_SECRET_FILE: path }), { clusterSecret: secret });
  }
});

test("a container's CPU quota limits the usable cores", () => {
  const coresWith = (files) => {
    const root = temporaryDirectory();
    for (const [name, text] of Object.entries(files)) {
      mkdirSync(dirname(join(root, name)), { recursive: true });
      writeFileSync(join(root, name), `${text}\n`);
    }
    return usableCores(root);
  };
  assert.is(coresWith({ "cpu.max": "50000 100000" }), 1);
  assert.is(coresWith({ "cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000" }), 1);
  assert.is(coresWith({ "cpu.max": "max 100000" }), availableParallelism());
  assert.is(coresWith({}), availableParallelism());
});

test.run();

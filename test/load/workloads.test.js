import { rejects } from "node:assert/strict";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import * as assert from "uvu/assert";
import { Connection } from "#src/client/index.js";
import { publishConfigs, verifyConfigs } from "#src/load/configs.js";
import { SeededData } from "#src/load/data.js";
import { runLoad } from "#src/load/run.js";
import { Services } from "#src/load/services.js";
import { Shard } from "#src/load/shard.js";
import { WORKLOADS } from "#src/load/workloads/index.js";
import { eventually } from "../support/eventually.js";
import { MUSTER } from "../support/process.js";
import { startTestServer } from "../support/server.js";
import { suite } from "../support/uvu.js";

const SMALL = {
  connections: 4,
  inFlight: 6,
  services: 3,
  instances: 25,
  configs: 6,
  duration: 0.05,
  warmup: 0,
  timeout: 30,
};

const test = suite("load workloads");
let server;

const run = (options) => runLoad({ ...SMALL, addresses: [server.address], ...options });
const muster = (...args) => promisify(execFile)(process.execPath, [MUSTER, "bench", ...args]);

test.before(async () => {
  server = await startTestServer();
});
test.after(() => server.stop());

for (const workload of WORKLOADS.keys()) {
  test(`${workload} passes against a node`, async () => {
    const result = await run({ workload });
    assert.equal(result.problems, []);
    assert.ok(result.operations > 0 && result.verifiedAfterMs > 0);
  });
}

test("threads share the work without treading on each other", async () => {
  const result = await run({ workload: "storm", connections: 7, threads: 2 });
  assert.equal([result.operations, result.problems], [7, []]);
});

test("a failed operation, read-back or clean-up is each a problem of the run", async () => {
  const { problems, settings } = await run({ workload: import.meta.resolve("./failing-workload.js") });
  assert.equal(problems, [
    "1 operations failed while measuring, the first with: refused",
    "reading back failed: missing",
    `data may be left in namespace ${settings.namespace}: stuck`,
  ]);
});

test("reading back notices a missing instance, and a write that was acknowledged but lost", async () => {
  const settings = {
    ...SMALL,
    addresses: [server.address],
    namespace: "read-back",
    seed: 1,
    threads: 1,
    contentBytes: 0,
  };
  const shard = new Shard(settings, 0, new AbortController().signal);
  const client = await shard.open("naming", server.address);
  const services = new Services(shard);
  const registration = services.registration({ client, service: "orders" }, shard.data.instance());
  const configs = await publishConfigs(shard, [client], 1);
  shard.eventually = (check) => check();

  await rejects(services.verify(), /lists orders with 0 instances, not 1/);
  await registration.write();
  await eventually(services.verify);
  registration.acknowledged++;
  await rejects(services.verify(), /at weight 1001, not 1002/);
  configs[0].publication.acknowledged++;
  await rejects(verifyConfigs(shard, configs), /without its last acknowledged content/);
  await shard.cleanUp();
});

test("an interrupted run still removes its configs and persistent instances", async () => {
  const seed = 7;
  const connection = await Connection.open(server.address, { timeoutMs: 30_000 });
  const [config] = new SeededData(seed).names("config", 1);
  const probes = {
    "config-read": async (tenant) => {
      const key = { dataId: `${config}.properties`, group: "DEFAULT_GROUP", tenant };
      return (await connection.send("ConfigQueryRequest", key)).body.resultCode === 200;
    },
    "register-persistent": async (namespace) => {
      const key = {
        namespace,
        groupName: "DEFAULT_GROUP",
        serviceName: new SeededData(seed).names("service", 1)[0],
      };
      return (await connection.request("ServiceQueryRequest", key)).serviceInfo.hosts.length > 0;
    },
  };
  for (const [workload, isThere] of Object.entries(probes)) {
    const interruption = new AbortController();
    let namespace;
    const onPhase = async (phase, settings) => {
      if (phase !== "measuring") return;
      namespace = settings.namespace;
      await eventually(async () => assert.ok(await isThere(namespace)));
      setImmediate(() => interruption.abort(new Error("enough")));
    };
    await rejects(
      run({ workload, seed, services: 1, duration: 600, signal: interruption.signal, onPhase }),
      /enough/,
    );
    await eventually(async () => assert.not(await isThere(namespace)));
  }
  await connection.close();
});

test("the command prints JSON with the server's usage", async () => {
  const flags = `--address ${server.address} --pid ${process.pid} --connections 2 --instances 4 --duration 0.2 --warmup 0 --json`;
  const result = JSON.parse((await muster("register", ...flags.split(" "))).stdout);
  assert.equal([result.settings.connections, result.problems], [2, []]);
  assert.ok(result.server.residentBytes > 1e7 && result.latencyMs.p99 >= result.latencyMs.p50);
});

test("bad input is refused with its cause", async () => {
  await rejects(muster("register", "--in-flight", "many"), {
    code: 1,
    stderr: /--in-flight must be a whole number/,
  });
  await rejects(run({ workload: "constructor" }), /no workload "constructor"; choose from register/);
  await rejects(run({ workload: "register", addresses: ["a:b"] }), /not a server address/);
  await rejects(run({ workload: "register", pids: [2 ** 30] }), /no process 1073741824/);
});

test.run();

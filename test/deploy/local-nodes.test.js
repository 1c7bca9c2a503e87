/* Has each file's own tool read it, and runs the commands, variables and probes in it as local processes. */
import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AdminClient } from "#src/client/admin/index.js";
import { SETTINGS } from "#src/node/settings/table.js";
import { run } from "../backup/support.js";
import { eventually } from "../support/eventually.js";
import { suite } from "../support/uvu.js";
import { deployed, IMAGE, needing, outputOf, renderChart, SECRETS, withSite } from "./support.js";

const test = suite("the deployment files");
/** After its drain, a node gives itself 15 s. */
const LONGEST_STOP_SECONDS = SETTINGS.drainMs.default / 1000 + 15;
const SERVE = [...IMAGE.entrypoint, ...IMAGE.args];
const backupsOf = ({ env }) =>
  readdirSync(env.MUSTER_BACKUP_DIR)
    .filter((name) => name.endsWith(".backup"))
    .sort();
const backedUp = (machine) => eventually(() => assert.ok(backupsOf(machine).length > 0));

needing(test, "systemd-analyze")("the systemd unit runs a node", () =>
  withSite(async (site) => {
    const { code, output } = await run("systemd-analyze", ["verify", deployed("muster.service")]);
    // A key that it does not know is only a warning.
    assert.deepEqual([code, output.split("\n").filter((line) => line.includes("muster"))], [0, []]);
    const unit = readFileSync(deployed("muster.service"), "utf8");
    const values = (key) => Array.from(unit.matchAll(new RegExp(`^${key}=(.*)`, "gm")), ([, value]) => value);
    assert.ok(values("TimeoutStopSec")[0] > LONGEST_STOP_SECONDS);
    const machine = site.add("machine", values("ExecStart")[0].split(" "), {
      ...Object.fromEntries(values("Environment").map((pair) => pair.split("="))),
      MUSTER_HOST: "0.0.0.0",
      MUSTER_PORT: "8848",
    });
    await machine.spawn().ready();
    await backedUp(machine);
    await site.stop();
  }),
);

needing(test, "docker-compose")(
  "the Compose file forms a cluster, which the image's health check passes",
  () =>
    withSite(async (site) => {
      const secrets = {
        MUSTER_CLUSTER_SECRET: SECRETS.clusterSecret,
        MUSTER_ADMIN_PASSWORD: SECRETS.adminPassword,
      };
      const config = ["-f", deployed("compose.yaml"), "config", "--format", "json"];
      await assert.rejects(
        outputOf("docker-compose", config, { ...secrets, MUSTER_CLUSTER_SECRET: "" }),
        /openssl rand/,
      );
      const { services } = JSON.parse(await outputOf("docker-compose", config, secrets));
      for (const [name, { environment, ports, build, stop_grace_period }] of Object.entries(services)) {
        assert.equal(join(build.context, build.dockerfile), deployed("Dockerfile"));
        assert.equal(ports[1].published - ports[0].published, 1000);
        assert.ok(Number.parseInt(stop_grace_period, 10) > LONGEST_STOP_SECONDS);
        site.add(name, SERVE, { ...IMAGE.env, ...environment });
      }
      const [first, ...others] = site.machines;
      first.spawn();
      await eventually(() => assert.match(first.output, /is listening/));
      await assert.rejects(first.run(IMAGE.healthCheck));
      for (const machine of others) machine.spawn();
      await site.allVote();
      await first.run(IMAGE.healthCheck);
      await backedUp(first);
      await site.stop();
    }),
);

const setOf = (objects) => objects.find(({ kind }) => kind === "StatefulSet").spec;

function addPod(site, { serviceName, template }, name) {
  const variables = template.spec.containers[0].env.map((entry) => [
    entry.name,
    entry.value?.replace("$(POD_NAME)", name) ?? name,
  ]);
  const pod = site.add(`${name}.${serviceName}.default.svc.cluster.local`, SERVE, {
    ...IMAGE.env,
    ...Object.fromEntries(variables),
  });
  const secrets = pod.local(
    template.spec.containers[0].volumeMounts.find((mount) => mount.name === "secrets").mountPath,
  );
  mkdirSync(secrets, { recursive: true });
  writeFileSync(join(secrets, "cluster-secret"), SECRETS.clusterSecret);
  writeFileSync(join(secrets, "admin-password"), SECRETS.adminPassword);
  return pod;
}

needing(test, "helm")("the chart's pods form a cluster, answer its probes, and come back from a backup", () =>
  withSite(async (site) => {
    const flags = ["--namespace", "default", "--set-json", "env.MUSTER_BACKUP_INTERVAL_MS=1000"];
    const objects = await renderChart(...flags);
    const set = setOf(objects);
    const headless = objects.find(({ metadata }) => metadata.name === set.serviceName).spec;
    assert.deepEqual(
      [set.podManagementPolicy, headless.clusterIP, headless.publishNotReadyAddresses],
      ["Parallel", "None", true],
    );
    assert.ok(set.template.spec.terminationGracePeriodSeconds > LONGEST_STOP_SECONDS);

    const [first, ...others] = Array.from({ length: set.replicas }, (_, at) =>
      addPod(site, set, `muster-${at}`),
    );
    const { startupProbe, livenessProbe, readinessProbe } = set.template.spec.containers[0];
    const probed = () =>
      Promise.all(
        [startupProbe, livenessProbe, readinessProbe].map(
          async ({ httpGet }) => (await fetch(`http://${first.address}${httpGet.path}`)).status,
        ),
      );
    first.spawn();
    await eventually(async () => assert.deepEqual(await probed(), [200, 200, 503]));
    for (const pod of others) pod.spawn();
    await site.allVote();
    assert.deepEqual(await probed(), [200, 200, 200]);

    const config = { namespaceId: "public", groupName: "G", dataId: "kept" };
    const configsOf = ({ address }) =>
      new AdminClient({ address, username: "nacos", password: SECRETS.adminPassword }).configs;
    await configsOf(first).publish(config, { content: "through the loss of every volume" });
    await backedUp(first);
    const count = backupsOf(first).length;
    // The next may have begun before the write.
    await eventually(() => assert.ok(backupsOf(first).length >= count + 2));
    await site.stop();
    for (const { env } of site.machines) rmSync(env.MUSTER_DATA_DIR, { recursive: true });

    const restoring = setOf(await renderChart(...flags, "--set", `restoreFrom=${backupsOf(first).at(-1)}`));
    assert.equal(restoring.replicas, 1);
    await first.run([...IMAGE.entrypoint, ...restoring.template.spec.initContainers[0].args]);
    await first.spawn().ready();
    for (const pod of others) pod.spawn();
    await site.allVote();
    assert.equal((await configsOf(others[1]).get(config)).content, "through the loss of every volume");
  }),
);

test.run();

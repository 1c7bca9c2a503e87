/* A real API server on loopback checks and stores the chart's objects. Nothing schedules or runs a pod. */
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { run } from "../backup/support.js";
import { eventually } from "../support/eventually.js";
import { freePorts } from "../support/ports.js";
import { temporaryDirectory } from "../support/server.js";
import { suite } from "../support/uvu.js";
import { CHART, deployed, needing, outputOf, REQUIRED_VALUES, renderChart } from "./support.js";

const test = suite("the chart on Kubernetes");
const EVERY_OPTION = [
  ...["--set", "replicas=5,tlsSecretName=tls,restoreFrom=a.backup,requireSeparateMachines=false"],
  ...["--set-json", "env.MUSTER_BACKUP_INTERVAL_MS=3600000"],
];
/** Without the steps, and the waiting, that need pods or volumes. */
const RESTORE_STEPS = /To restore from a file.*?```sh\n(.*?)\n```/s
  .exec(readFileSync(deployed("README.md"), "utf8"))[1]
  .split("\n")
  .filter((line) => !/^kubectl (exec|delete pvc)/.test(line))
  .map((line) => line.replace(" --wait", "").replace("docs/deploy/helm/muster", CHART).split(" "));

async function withApiServer(body) {
  const folder = temporaryDirectory();
  const file = (name, text) => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };
  const [apiPort, ...etcdPorts] = await freePorts(3);
  const [clientUrl, peerUrl] = etcdPorts.map((port) => `http://127.0.0.1:${port}`);
  const key = file(
    "key",
    generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ type: "pkcs1", format: "pem" }),
  );
  const token = randomUUID();
  const start = (program, flags) =>
    spawn(
      program,
      Object.entries(flags).map(([name, value]) => `--${name}=${value}`),
      { stdio: "ignore" },
    );
  const servers = [
    start("etcd", {
      "data-dir": join(folder, "etcd"),
      "listen-client-urls": clientUrl,
      "advertise-client-urls": clientUrl,
      "listen-peer-urls": peerUrl,
      "initial-advertise-peer-urls": peerUrl,
      "initial-cluster": `default=${peerUrl}`,
    }),
    start("kube-apiserver", {
      "etcd-servers": clientUrl,
      "bind-address": "127.0.0.1",
      "advertise-address": "127.0.0.1",
      "endpoint-reconciler-type": "none",
      "secure-port": apiPort,
      "cert-dir": folder,
      "token-auth-file": file("tokens", `${token},tester,1,system:masters\n`),
      "service-account-issuer": "test",
      "service-account-key-file": key,
      "service-account-signing-key-file": key,
      "service-cluster-ip-range": "10.0.0.0/24",
    }),
  ];
  const ended = servers.map((server) => once(server, "close"));
  const config = {
    clusters: [
      {
        name: "test",
        cluster: { server: `https://127.0.0.1:${apiPort}`, "certificate-authority": "apiserver.crt" },
      },
    ],
    users: [{ name: "test", user: { token } }],
    contexts: [{ name: "test", context: { cluster: "test", user: "test" } }],
    "current-context": "test",
  };
  const env = { KUBECONFIG: file("config", JSON.stringify(config)), HOME: folder };
  try {
    await eventually(() => outputOf("kubectl", ["get", "--raw", "/readyz"], env), 120_000);
    await body(env, file);
  } finally {
    for (const server of servers) server.kill("SIGKILL");
    await Promise.all(ended);
  }
}

needing(test, "helm")("it passes lint, names a missing value, and keeps a large number whole", async () => {
  await outputOf("helm", ["lint", "--strict", CHART, ...REQUIRED_VALUES]);
  await assert.rejects(renderChart("--set", "secretName="), /set secretName to a Secret/);
  await assert.rejects(
    renderChart("--set", "restoreFrom=a.backup,backups.enabled=false"),
    /needs the backup volume/,
  );
  assert.match(
    JSON.stringify(await renderChart(...EVERY_OPTION)),
    /"MUSTER_BACKUP_INTERVAL_MS","value":"3600000"/,
  );
});

needing(
  test,
  "helm",
  "kubectl",
  "kube-apiserver",
  "etcd",
)(
  "it installs and upgrades, its pod meets the restricted standard, and the guide's restore is accepted",
  () =>
    withApiServer(async (env, file) => {
      const kubectl = (...args) => outputOf("kubectl", args, env);
      await kubectl("label", "namespace", "default", "pod-security.kubernetes.io/enforce=restricted");
      await kubectl("create", "serviceaccount", "default");
      for (const flags of [[], EVERY_OPTION]) {
        const upgrade = ["upgrade", "--install", "muster", CHART, ...REQUIRED_VALUES, ...flags];
        const { code, output } = await run("helm", upgrade, { env: { ...process.env, ...env } });
        assert.equal(code, 0, output);
        assert.doesNotMatch(output, /warning/i);

        // The server checks a pod's mounts and privileges only once there is a pod.
        const { template, volumeClaimTemplates } = JSON.parse(
          await kubectl("get", "statefulset", "muster", "-o", "json"),
        ).spec;
        for (const {
          metadata: { name },
        } of volumeClaimTemplates)
          template.spec.volumes.push({ name, persistentVolumeClaim: { claimName: name } });
        const pod = { apiVersion: "v1", kind: "Pod", metadata: { name: "muster-0" }, spec: template.spec };
        await kubectl("create", "--dry-run=server", "-f", file("pod.json", JSON.stringify(pod)));
      }

      await outputOf("helm", ["upgrade", "muster", CHART, "--reset-values", ...REQUIRED_VALUES], env);
      const counts = [];
      for (const [program, ...args] of RESTORE_STEPS) {
        await outputOf(program, args, env);
        if (program === "helm")
          counts.push(await kubectl("get", "statefulset", "muster", "-o", "jsonpath={.spec.replicas}"));
      }
      assert.deepEqual(counts, ["1", "3"]);
    }),
);

test.run();

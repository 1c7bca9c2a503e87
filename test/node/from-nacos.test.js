import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { test } from "uvu";
import { withNacosSettings } from "#src/node/settings/from-nacos.js";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { ServerProcess, startProcess } from "../support/process.js";
import { temporaryDirectory } from "../support/server.js";

const KEY = randomBytes(32).toString("base64");

function propertiesFile(...lines) {
  const file = join(temporaryDirectory(), "application.properties");
  writeFileSync(file, `\ufeff${lines.join("\r\n")}`);
  return file;
}

const ignoredBy = ({ ignored }) => [...ignored.values()].flat().sort();

test("a properties file gives the port, the path, the members and the login", async () => {
  const file = propertiesFile(
    "server.port = 8858  ",
    "# server.port=1",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: it is Spring's placeholder
    "server.servlet.context-path: ${UNSET:/registry}",
    "nacos.inetutils.ip-address=10.0.0.1",
    "nacos.member.list=10.0.0.1:8858?raft_port=8807,\\",
    "  10.0.0.2",
    "nacos.core.auth.enabled=TRUE",
    `nacos.core.auth.default.token.secret.key=${KEY}`,
    "nacos.core.auth.plugin.nacos.token.expire.seconds=600",
    "nacos.core.auth.server.identity.key=",
    "db.url.0=jdbc:mysql://db/nacos",
  );
  const mapped = await withNacosSettings({}, {}, file);
  assert.deepEqual(mapped.options, {
    port: 8858,
    contextPath: "/registry",
    advertise: "10.0.0.1:8858",
    members: ["10.0.0.1:8858", "10.0.0.2:8858"],
    auth: "on",
    tokenTtlSeconds: 600,
  });
  assert.deepEqual(ignoredBy(mapped), ["db.url.0", "nacos.core.auth.default.token.secret.key"]);
});

test("our settings win over the image's variables, and those over the file", async () => {
  const file = propertiesFile("server.port=1001", "server.servlet.contextPath=/file");
  const variables = {
    NACOS_APPLICATION_PORT: "1002",
    SERVER_SERVLET_CONTEXTPATH: "/variable",
    NACOS_SERVERS: `${hostname()}.muster.svc other.muster.svc:1003`,
    PREFER_HOST_MODE: "hostname",
    NACOS_HEADLESS_SERVICE_HOST: "10.0.0.9",
    PATH: "/bin",
  };
  const mapped = await withNacosSettings({ contextPath: "/ours" }, variables, file);
  const own = `${hostname().toLowerCase()}.muster.svc:1002`;
  assert.deepEqual(mapped.options, {
    port: 1002,
    contextPath: "/ours",
    members: [own, "other.muster.svc:1003"],
    advertise: own,
  });
  assert.deepEqual(ignoredBy(mapped), [
    "SERVER_SERVLET_CONTEXTPATH",
    "server.port",
    "server.servlet.contextPath",
  ]);
});

test("the members come from one place, and from none when standalone", async () => {
  const optionsOf = async (variables, file) => (await withNacosSettings({}, variables, file)).options;
  const file = propertiesFile("nacos.standalone=false");
  const clusterConf = join(dirname(file), "cluster.conf");
  writeFileSync(clusterConf, "10.0.0.1\n");
  assert.deepEqual(await optionsOf({}, file), { clusterConf });
  assert.deepEqual(await optionsOf({ MODE: "standalone", NACOS_SERVERS: "a b" }, file), {});
  const lookup = propertiesFile("nacos.core.member.lookup.type=address-server");
  assert.deepEqual(await optionsOf({ address_server_domain: "list.example" }, lookup), {
    addressServer: "http://list.example:8080/nacos/serverlist",
  });
  await assert.rejects(optionsOf({}, lookup), /needs address.server.domain/);
  await assert.rejects(
    optionsOf({ NACOS_APPLICATION_PORT: "x" }),
    /NACOS_APPLICATION_PORT must be a whole number/,
  );
  await assert.rejects(optionsOf({}, `${file}.missing`), /--nacos-properties cannot be read/);
});

test("a cluster without members is refused, and cluster.conf counts before the list", async () => {
  await assert.rejects(withNacosSettings({}, { MODE: "cluster" }), /MODE=cluster asks for a cluster/);
  const file = propertiesFile("nacos.member.list=10.0.0.9", "address.server.port=1");
  const clusterConf = join(dirname(file), "cluster.conf");
  writeFileSync(clusterConf, "10.0.0.1\n");
  const mapped = await withNacosSettings({}, {}, file);
  assert.deepEqual(
    [mapped.options, ignoredBy(mapped)],
    [{ clusterConf }, ["address.server.port", "nacos.member.list"]],
  );
});

test("another program's MODE and the variables of Kubernetes's services are not Nacos's", async () => {
  const link = "tcp://10.0.0.9:8848";
  const variables = { MODE: "1", NACOS_PORT: link, NACOS_APPLICATION_PORT: link, NACOS_SERVERS: "10.0.0.1" };
  const mapped = await withNacosSettings({}, variables);
  assert.deepEqual([mapped.options, ignoredBy(mapped)], [{ members: ["10.0.0.1:8848"] }, []]);
});

test("a node that cannot start says what it took from Nacos's settings", async () => {
  const port = await freePort();
  const node = new ServerProcess({ port, env: { NACOS_SERVERS: `127.0.0.1:${port}` } }).spawn();
  assert.equal(await node.exited, 1);
  assert.match(node.output, /needs MUSTER_CLUSTER_SECRET.*took NACOS_SERVERS as --members/);
});

test("nothing of Nacos's turns login off, or lets its tokens in", async () => {
  const off = await withNacosSettings({}, { NACOS_AUTH_ENABLE: "false", NACOS_AUTH_TOKEN: KEY });
  assert.deepEqual([off.options, ignoredBy(off)], [{}, ["NACOS_AUTH_ENABLE", "NACOS_AUTH_TOKEN"]]);
  const on = await withNacosSettings({}, { NACOS_AUTH_ENABLE: "true", NACOS_AUTH_TOKEN: KEY });
  assert.deepEqual([on.options, ignoredBy(on)], [{ auth: "on" }, ["NACOS_AUTH_TOKEN"]]);
});

test("a node names at start-up what it ignores, and never a value", async () => {
  const file = propertiesFile(
    "db.password.0=hunter2",
    "hunter2==",
    "nacos.core.auth.default.token.expire.seconds=600",
  );
  const env = { NACOS_AUTH_IDENTITY_VALUE: "hunter2" };
  const node = await startProcess({ flags: ["--nacos-properties", file, "--placement", "single"], env });
  try {
    for (const name of [
      /db\.password\.0/,
      /NACOS_AUTH_IDENTITY_VALUE/,
      /expire.seconds as --token-ttl-seconds/,
    ])
      await eventually(() => assert.match(node.output, name));
    assert.doesNotMatch(node.output, /hunter2/);
  } finally {
    await node.stop("SIGKILL");
  }
});

test.run();

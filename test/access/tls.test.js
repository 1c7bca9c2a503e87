import assert from "node:assert/strict";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { get } from "node:https";
import { createServer } from "node:net";
import { pipeline } from "node:stream";
import { connect } from "node:tls";
import { startCluster } from "muster-registry";
import { test } from "uvu";
import { dial } from "#src/peers/dial.js";
import { credentials } from "../peers/support.js";
import { eventually } from "../support/eventually.js";
import { addressesOf, connectNaming, service } from "../support/naming.js";
import { startTestServer } from "../support/server.js";
import { createAuthority } from "../support/tls-certificates.js";

const authority = createAuthority();
const { ca } = authority;
const OLD_SECRET = "the secret that is being retired";
const NEW_SECRET = "the secret that replaces it";
const INSTANCE = { ip: "127.0.0.1", port: 1 };

async function readiness({ address }, { ca, cert, key }) {
  const url = `https://${address}/nacos/v1/console/health/readiness`;
  const [response] = await once(get(url, { ca, cert, key, agent: false }), "response");
  return response.resume().statusCode;
}

/** Through a tunnel, so that the TLS client is that of Node.js and none of ours. */
async function connectOverTls({ address, settings }, tls) {
  const tunnel = createServer((plain) => {
    tunnel.close();
    const secure = connect({ host: "127.0.0.1", port: settings.grpcPort, ALPNProtocols: ["h2"], ...tls });
    pipeline(plain, secure, plain, () => {});
  });
  await once(tunnel.listen(0, "127.0.0.1"), "listening");
  return connectNaming(address, { grpcPort: tunnel.address().port });
}

async function nameShownAt(port, { cert, key }) {
  const socket = connect({ host: "127.0.0.1", port, ca, cert, key, ALPNProtocols: ["h2", "http/1.1"] });
  await once(socket, "secureConnect");
  const { subject } = socket.getPeerCertificate();
  socket.destroy();
  return subject.CN;
}

test("all three ports serve TLS, take a new certificate in flight, and keep the old over a bad one", async () => {
  const { options } = authority.issue("first");
  const server = await startTestServer({ ...options, acceptors: 2, clusterSecret: NEW_SECRET });
  await server.ready();
  const { port, grpcPort, clusterPort } = server.settings;
  const shown = () =>
    Promise.all([port, port, grpcPort, grpcPort, clusterPort].map((one) => nameShownAt(one, {})));
  assert.equal(await readiness(server, { ca }), 200);
  await assert.rejects(fetch(`http://${server.address}/nacos/v1/console/health/readiness`));
  await assert.rejects(connectNaming(server.address));
  const client = await connectOverTls(server, { ca });
  await client.subscribe(service("orders"));

  const second = authority.issue("second");
  writeFileSync(options.tlsCert, `\ufeff${second.cert.replaceAll("\n", "\r\n")}`);
  assert.deepEqual(new Set(await shown()), new Set(["first"]));
  writeFileSync(options.tlsKey, second.key);
  await eventually(async () => assert.deepEqual(new Set(await shown()), new Set(["second"])));
  await client.register(service("orders"), INSTANCE);
  await client.pushed(["127.0.0.1:1"]);
  await client.close();
  await server.stop();
});

test("settings that would not give the TLS asked for stop the start", async () => {
  const { options } = authority.issue("node");
  for (const [given, complaint] of [
    [{ tlsCert: options.tlsCert }, /both --tls-cert and --tls-key/],
    [{ tlsPorts: "grpc" }, /both --tls-cert and --tls-key/],
    [{ ...options, tlsCa: undefined, tlsMutual: "grpc" }, /needs --tls-ca/],
    [{ ...options, tlsPorts: "http", tlsMutual: "grpc" }, /leaves out/],
    [{ ...options, tlsPorts: "https" }, /some of http, grpc, cluster/],
    [{ ...options, tlsKey: authority.issue("other").options.tlsKey }, /cannot use .*cert\.pem.*mismatch/],
  ])
    await assert.rejects(startTestServer(given), complaint);
});

test("a cluster runs on mutual TLS, and admits only certificates of its authority", async () => {
  const cluster = await startCluster(2, {
    ...authority.issue("node").options,
    tlsMutual: "http,grpc,cluster",
    clusterSecret: NEW_SECRET,
    previousClusterSecret: OLD_SECRET,
    logLevel: "silent",
  });
  try {
    const [a, b] = cluster.nodes;
    const { cert, key, options } = authority.issue("client");
    const stranger = createAuthority().issue("stranger");
    const [provider, consumer] = await Promise.all(
      [a, b].map((node) => connectOverTls(node, { ca, cert, key })),
    );
    await provider.register(service("orders"), INSTANCE);
    await eventually(async () =>
      assert.deepEqual(addressesOf(await consumer.query(service("orders"))), ["127.0.0.1:1"]),
    );
    await Promise.all([provider.close(), consumer.close()]);

    assert.equal(await readiness(a, { ca, cert, key }), 200);
    for (const tls of [{ ca }, { ca, cert: stranger.cert, key: stranger.key }]) {
      await assert.rejects(readiness(a, tls));
      await assert.rejects(connectOverTls(a, tls));
    }

    const link = (secret, { tlsCert, tlsKey, tlsCa }) =>
      dial(
        `127.0.0.1:${a.settings.clusterPort}`,
        {
          ...credentials("visitor", { clusterId: "", secrets: [secret] }),
          tls: { files: { cert: tlsCert, key: tlsKey, ca: tlsCa } },
        },
        { channel: "call" },
      );
    for (const secret of [OLD_SECRET, NEW_SECRET]) (await link(secret, options)).close();
    await assert.rejects(link("a secret that it never had", options), /MUSTER_CLUSTER_SECRET/);
    await assert.rejects(link(NEW_SECRET, { ...stranger.options, tlsCa: options.tlsCa }));
    await assert.rejects(link(NEW_SECRET, { ...options, tlsCa: stranger.options.tlsCa }), /certificate/);
  } finally {
    await cluster.stop();
  }
});

test.run();

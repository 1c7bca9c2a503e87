import { cpSync } from "node:fs";
import nacos from "nacos";
import * as assert from "uvu/assert";
import { createUser, logIn, passwordOf, WITH_LOGIN } from "../access/support.js";
import { eventually } from "../support/eventually.js";
import { startTestServer, temporaryDirectory } from "../support/server.js";
import { createAuthority } from "../support/tls-certificates.js";
import { suite } from "../support/uvu.js";
import {
  GROUP,
  instance,
  listed,
  listen,
  portsOf,
  publish,
  pushed,
  read,
  subscribe,
  told,
} from "./support/checks.js";
import { Sdk } from "./support/sdk.js";
import { loudly } from "./support/suite.js";

const test = suite("login and TLS");
const APP = { username: "app", password: passwordOf("app") };
const TOKEN_SECONDS = 11;
const authority = createAuthority();
const certificates = authority.issue("node").options;
const ofClient = authority.issue("client").options;
const ends = [];
let plain;
let secure;

async function start(options) {
  const server = await startTestServer({ ...WITH_LOGIN, ...options });
  ends.push(() => server.stop());
  return server;
}

async function java(version, systemProperties) {
  const sdk = await Sdk.start(version, systemProperties);
  ends.unshift(() => sdk.kill());
  return sdk;
}

test.before(
  loudly(async () => {
    const first = await start();
    await createUser(await logIn(first), "app", { ":*:*/app-*": "rw" });
    await first.stop();
    const dataDir = temporaryDirectory();
    cpSync(first.settings.dataDir, dataDir, { recursive: true });
    plain = await start({ dataDir: first.settings.dataDir, tokenTtlSeconds: TOKEN_SECONDS });
    secure = await start({ dataDir, ...certificates, tlsMutual: "grpc" });
  }),
);
test.after(async () => {
  for (const end of ends) await end();
});

test("Java SDKs log in, are held to their permissions, and outlive their first token", () =>
  Promise.all(
    ["1.4.8", "3.2.1"].map(async (version, index) => {
      const sdk = await java(version);
      const name = `app-${index}`;
      const [naming, config] = [await sdk.naming(plain.address, APP), await sdk.config(plain.address, APP)];
      const laterToken = await logIn(plain);
      await eventually(() => naming.registerInstance(name, GROUP, instance(8001)));
      const hosts = await eventually(() => subscribe(sdk, naming, name));
      const contents = await listen(sdk, config, name);
      await pushed(hosts, [8001]);

      await eventually(async () => assert.is((await laterToken("GET /v1/console/namespaces")).status, 403));
      await publish(config, name, "after the first token");
      await told(contents, "after the first token");
      await eventually(() => naming.registerInstance(name, GROUP, instance(8002)));
      await eventually(async () => assert.ok(portsOf(hosts.events.at(-1).instances).includes(8002)));
      assert.match((await read(config, "other").catch((error) => error)).message, /403|not permitted/);
    }),
  ));

test("the Java SDK logs in over HTTPS, and works over mutual TLS", async () => {
  const sdk = await java("2.5.2", {
    "tls.enable": true,
    "tls.client.authServer": true,
    "tls.client.trustCertPath": ofClient.tlsCa,
  });
  const properties = {
    ...APP,
    "nacos.remote.client.rpc.tls.enable": "true",
    "nacos.remote.client.rpc.tls.trustCollectionChainPath": `file:${ofClient.tlsCa}`,
    "nacos.remote.client.rpc.tls.mutualAuth": "true",
    "nacos.remote.client.rpc.tls.certChainFile": `file:${ofClient.tlsCert}`,
    "nacos.remote.client.rpc.tls.certPrivateKey": `file:${ofClient.tlsKey}`,
  };
  const config = await sdk.config(`https://${secure.address}`, properties);
  const contents = await listen(sdk, config, "app-tls");
  await eventually(() => publish(config, "app-tls", "encrypted"));
  await told(contents, "encrypted");
  const naming = await sdk.naming(`https://${secure.address}`, properties);
  await naming.registerInstance("app-tls", GROUP, instance(8001));
  await listed(naming, "app-tls", [8001]);
});

test("the npm client sends its password with every request, over HTTPS", async () => {
  const logger = { debug() {}, info() {}, warn() {}, error() {} };
  const naming = new nacos.NacosNamingClient({ serverList: secure.address, ssl: true, logger, ...APP });
  naming._serverProxy.httpclient.httpsAgent.options.ca = authority.ca;
  const configAs = (user) =>
    new nacos.DataClient({ serverAddr: secure.address, ssl: true, cacheDir: temporaryDirectory(), ...user });
  const [config, stranger] = [configAs(APP), configAs({ ...APP, password: "wrong", requestTimeout: 1000 })];
  ends.unshift(() => Promise.all([naming, config, stranger].map((client) => client.close())));

  await naming.registerInstance("app-npm", instance(8001));
  assert.equal(portsOf(await naming.getAllInstances("app-npm", GROUP, "", false)), [8001]);
  const heard = [];
  config.subscribe({ dataId: "app-npm", group: GROUP }, (content) => heard.push(content));
  for (const content of ["first", "second"]) {
    await config.publishSingle("app-npm", GROUP, content);
    await eventually(() => assert.is(heard.at(-1), content));
  }
  // A closed client's last poll would be retried for 40 s once the node has gone, so a change ends it.
  config.close();
  await configAs(APP).publishSingle("app-npm", GROUP, "last");
  // It reports only the last of its attempts, which on a busy machine may be a timeout.
  await eventually(async () =>
    assert.match(String(await stranger.getConfig("app-npm", GROUP).catch((error) => error)), /Status: 403/),
  );
});

test.run();

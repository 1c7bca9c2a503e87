import * as assert from "uvu/assert";
import { ADMIN_PASSWORD, WITH_LOGIN } from "../access/support.js";
import { startTestServer } from "../support/server.js";
import { createAuthority } from "../support/tls-certificates.js";
import { suite } from "../support/uvu.js";
import { at, becomes, closeClients, failure, newClient, ports } from "./support.js";

const authority = createAuthority();
const { ca, cert, key } = authority.issue("application");
const test = suite("the SDK over TLS");
let server;
test.before(async () => {
  server = await startTestServer({
    ...WITH_LOGIN,
    ...authority.issue("node").options,
    tlsMutual: "http,grpc",
  });
});
test.after.each(closeClients);
test.after(() => server.stop());

const connect = (options) =>
  newClient({ servers: server.address, username: "nacos", password: ADMIN_PASSWORD, ...options });

test("a client with a certificate logs in, registers and is pushed to, on both lanes", async () => {
  const warnings = [];
  process.on("warning", ({ message }) => warnings.push(message));
  for (const lane of [true, false]) {
    const { naming, config } = connect({
      tls: { ca, cert, key },
      lane,
      group: `g${lane}`,
      timeoutMs: 20_000,
    });
    await naming.instances("web");
    assert.is(await naming.register("web", at(1)), "done");
    await becomes(async () => ports(await naming.instances("web")), [1]);
    await config.publish("app", "x");
    assert.is((await config.get("app")).content, "x");
  }
  assert.equal(warnings, []);
});

test("a node that is not trusted, or does not trust the client, is not used, and the error says why", async () => {
  for (const [tls, reason] of [
    [{ ca: createAuthority().ca, cert, key }, /certificate/],
    [true, /certificate/],
    [{ ca }, /certificate|TLS/],
    [undefined, /TLS/],
  ]) {
    const client = connect({ tls, timeoutMs: 20_000 });
    const asking = failure(client.naming.query("web"));
    await becomes(() => client.warnings.length, 1);
    assert.match(client.warnings[0], reason);
    await client.close();
    assert.is((await asking).code, "client-closed");
  }
});

test("a key that cannot be used is refused at once", () => {
  assert.throws(() => connect({ tls: { ca, cert, key: "client.key" } }), /tls needs the text/);
});

test.run();

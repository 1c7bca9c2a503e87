import { test } from "uvu";
import * as assert from "uvu/assert";
import { AdminClient } from "#src/client/admin/index.js";
import { startTarget } from "../probes/support.js";

const failureOf = (promise) => promise.then(assert.unreachable, (error) => error);

test("an address gives the context path, and each request carries the latest token", async () => {
  const seen = [];
  const server = await startTarget(({ url, headers }, response) => {
    seen.push([url.replace("/v3/muster/cluster", "…"), headers.accesstoken]);
    response.end('{"code":0,"data":null}');
  });
  const host = `127.0.0.1:${server.port}`;
  for (const address of [host, `http://${host}`, `http://${host}/`, `http://${host}/registry/`]) {
    await new AdminClient({ address, accessToken: async () => `t${seen.length}` }).cluster.status();
  }
  assert.equal(seen, [
    ["/nacos…", "t0"],
    ["/nacos…", "t1"],
    ["…", "t2"],
    ["/registry…", "t3"],
  ]);
  await server.close();
});

test("a failure tells something that is not Muster from no answer at all", async () => {
  const server = await startTarget((_request, response) => response.writeHead(502).end("<html>"));
  const { cluster } = new AdminClient({ address: `127.0.0.1:${server.port}` });
  const foreign = await failureOf(cluster.status());
  assert.equal([foreign.status, /not as Muster does/.test(foreign.message)], [502, true]);
  await server.close();
  const silent = await failureOf(cluster.status());
  assert.equal([silent.status, /no answer from/.test(silent.message)], [undefined, true]);
  assert.throws(() => new AdminClient({ address: "a b" }), /neither host:port nor/);
});

test("a login that is answered with a bare JSON value fails as not Muster's", async () => {
  const server = await startTarget((_request, response) => response.writeHead(404).end("404"));
  const failure = await failureOf(
    new AdminClient({ address: `127.0.0.1:${server.port}` }).access.logIn("a", "b"),
  );
  await server.close();
  assert.equal([failure.status, /not as Muster does/.test(failure.message)], [404, true]);
});

test.run();

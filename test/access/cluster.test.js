import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startCluster } from "muster-registry";
import { test } from "uvu";
import { connectNaming, service } from "../support/naming.js";
import { bearing, createUser, logIn, ok, passwordOf } from "./support.js";

const CONFIG = { dataId: "a", group: "G", content: "1" };

test("a cluster has one administrator and one key, and a change holds on every node at once", async () => {
  const cluster = await startCluster(3, { auth: "on", logLevel: "silent", snapshotAfterKb: 1 });
  try {
    const [a, b, c] = cluster.nodes;
    const files = cluster.nodes
      .map(({ settings }) => join(settings.dataDir, "admin-password"))
      .filter(existsSync);
    assert.equal(files.length, 1);
    const admin = await logIn(a, "nacos", readFileSync(files[0], "utf8").trim());
    await ok(admin("POST /v1/cs/configs", CONFIG));

    await createUser(admin, "app", { ":*:naming/*": "r" });
    const { token } = await logIn(b, "app", passwordOf("app"));
    const grant = { role: "app", resource: ":*:config/*", action: "r" };
    for (let round = 0; round < 10; round++) {
      for (const [method, status] of [
        ["POST", 200],
        ["DELETE", 403],
      ]) {
        await ok(admin(`${method} /v1/auth/permissions`, grant));
        const reads = [b, c].map((node) => bearing(node, token)("GET /v1/cs/configs", CONFIG));
        for (const read of await Promise.all(reads)) assert.equal(read.status, status);
      }
    }

    await createUser(admin, "leaver", { ":*:*": "r" });
    const leaver = await logIn(c, "leaver", passwordOf("leaver"));
    const subscriber = await connectNaming(c.address, { headers: { accessToken: leaver.token } });
    await subscriber.subscribe(service("orders"));
    await ok(admin("DELETE /v1/auth/users", { username: "leaver" }));
    await subscriber.closed;

    const restarted = await cluster.restart(2);
    await restarted.ready();
    await Promise.all([a.kill(), b.kill()]);
    const list = (given) => bearing(restarted, given)("GET /v1/ns/instance/list", { serviceName: "orders" });
    assert.deepEqual([(await list(token)).status, (await list(leaver.token)).status], [200, 403]);
  } finally {
    await cluster.stop();
  }
});

test.run();

import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { bearing, logIn, ok, tryLogin } from "../access/support.js";
import { CLUSTER_ENV } from "../support/process.js";
import { patiently, withRig } from "./rig.js";
import { underLoad } from "./workload.js";

const REFUSED = "MUSTER_CLUSTER_SECRET";
const USERS_PER_ROUND = 4;
const passwordFileOf = ({ dataDir }) => join(dataDir, "admin-password");

for (const size of [1, 3]) {
  test(`every acknowledged user, and the key, outlast power cuts on ${size} node(s)`, () =>
    withRig(size, async (rig) => {
      for (const node of rig.nodes)
        Object.assign(node.env, { MUSTER_AUTH: "on", MUSTER_SNAPSHOT_AFTER_KB: "1" });
      for (const node of rig.nodes) node.spawn();
      await patiently(() => assert.ok(rig.nodes.map(passwordFileOf).some(existsSync)));
      await rig.kill();

      const [first] = await rig.start();
      const left = rig.nodes.map(passwordFileOf).filter(existsSync);
      const admin = await Promise.any(
        left.map((file) => logIn(first, "nacos", readFileSync(file, "utf8").trim())),
      );
      const kept = [];
      for (let round = 0; round < 3; round++) {
        const enough = kept.length + USERS_PER_ROUND;
        const writing = rig.nodes.map(async (node) => {
          for (let n = 0; ; n++) {
            const username = `${node.port}-${round}-${n}`;
            const create = bearing(node, admin.token)("POST /v1/auth/users", {
              username,
              password: username,
            });
            const response = await create.catch(() => undefined);
            if (!response) return;
            if (response.status === 200) kept.push(username);
          }
        });
        await patiently(() => assert.ok(kept.length >= enough));
        await rig.kill();
        await Promise.all(writing);
        await rig.start();
      }

      if (size > 1) {
        // It comes back knowing no user, and must not make up an administrator of its own.
        const wiped = rig.nodes.at(-1);
        await rig.kill([wiped]);
        rmSync(wiped.dataDir, { recursive: true });
        wiped.env.MUSTER_ADMIN_PASSWORD = "a newcomer's idea";
        await rig.start([wiped]);
        assert.is((await tryLogin(wiped, "nacos", "a newcomer's idea")).status, 403);
      }
      for (const node of rig.nodes) {
        const { json } = await patiently(() => ok(bearing(node, admin.token)("GET /v1/auth/users/search")));
        assert.equal(
          kept.filter((username) => !json.includes(username)),
          [],
        );
        await logIn(node, kept.at(-1), kept.at(-1));
      }
    }));
}

test("the cluster secret is replaced node by node while writes go on, and then the old one opens nothing", () =>
  withRig(3, (rig) =>
    underLoad(rig, async (workload) => {
      const old = CLUSTER_ENV.MUSTER_CLUSTER_SECRET;
      await rig.start();
      for (const previous of [old, undefined]) {
        for (const node of rig.nodes) {
          node.env.MUSTER_CLUSTER_SECRET = "the next secret for tests on loopback";
          node.env.MUSTER_PREVIOUS_CLUSTER_SECRET = previous;
          await node.restart();
          await workload.progress();
          for (const { output } of rig.nodes) assert.not.match(output, REFUSED);
        }
      }
      const [outdated, ...others] = rig.nodes;
      await outdated.stop();
      outdated.env.MUSTER_CLUSTER_SECRET = old;
      outdated.spawn();
      await patiently(() => assert.match(others.map(({ output }) => output).join(), REFUSED));
      outdated.env.MUSTER_CLUSTER_SECRET = others[0].env.MUSTER_CLUSTER_SECRET;
      await outdated.restart("SIGKILL");
    }),
  ));

test.run();

import { test } from "uvu";
import * as assert from "uvu/assert";
import { withClient } from "./requests.js";
import { patiently, raftMetric, withRig } from "./rig.js";
import { underLoad } from "./workload.js";

const hasNoLeader = (node) => patiently(async () => assert.is(await raftMetric(node, "has_leader"), 0));

test("three nodes stay linearizable as their leader is killed, frozen and cut off", () =>
  withRig(3, (rig) =>
    underLoad(rig, async (workload) => {
      const faults = [
        [(node) => rig.kill([node]), (node) => rig.start([node])],
        [(node) => node.child.kill("SIGSTOP"), (node) => node.child.kill("SIGCONT")],
        [(node) => rig.isolate(node), () => rig.heal()],
        [(node) => rig.cut((from) => from === node), () => rig.heal()],
        [(node) => rig.cut((_from, to) => to === node), () => rig.heal()],
        [(node) => node.stop("SIGTERM").then((code) => assert.is(code, 0)), (node) => rig.start([node])],
      ];
      await rig.start();
      for (const [inflict, mend] of faults) {
        await workload.progress();
        const leader = await rig.leader();
        await inflict(leader);
        await workload.progress(rig.others(leader), 50);
        await mend(leader);
      }
      for (let resets = 0; resets < 5; resets++) {
        await workload.progress(rig.nodes, 5);
        rig.resetLinks();
      }
    }),
  ));

test("of five nodes, the side with a majority goes on, and the other serves only discovery", () =>
  withRig(5, (rig) =>
    underLoad(rig, async (workload) => {
      await rig.start();
      await workload.progress();
      const leader = await rig.leader();
      const minority = [leader, rig.others(leader)[0]];
      const majority = rig.others(...minority);
      rig.isolate(...minority);
      await Promise.all([workload.progress(majority), ...minority.map(hasNoLeader)]);

      await withClient(leader, async (client) => {
        await client.connect();
        for (const attempt of [client.publish("cut-off", "never"), client.read("cut-off")].map((request) =>
          request.catch((error) => error),
        )) {
          const { code, errorCode } = await attempt;
          assert.equal([code, errorCode], ["error-response", 503]);
        }
        await client.register("local", "ephemeral", {}, "InstanceRequest");
        assert.equal(await client.instances("local"), { ephemeral: {} });
      });

      // The nodes that missed writes must now make a majority with just one that has them.
      await rig.kill(majority.slice(1));
      rig.heal();
      await workload.progress([...minority, majority[0]]);
      await rig.start(majority.slice(1));
    }),
  ));

test.run();

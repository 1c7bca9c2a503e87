import assert from "node:assert";
import { AdminClient } from "muster-registry/admin";
import { ADMIN_PASSWORD } from "../access/support.js";

const MEAN_CALM_MS = 60_000;
/** The longer outages outlast the grace period and the log that a leader keeps. */
const DOWN_MS = [200, 40_000];

/** A node that ends by itself ends the run. */
export function watchExit(node) {
  Object.assign(node, { isServing: true, isStopping: false });
  node.exited.then((code) => assert.ok(node.isStopping, `${node.name} exited by itself, with ${code}`));
}

/** Kills and stops the given nodes at random, now and then both at once. All are up when it returns. */
export async function restartAtRandom(run, chance, survivor, mortals) {
  const admin = new AdminClient({ address: survivor.address, username: "nacos", password: ADMIN_PASSWORD });
  const calmMs = Math.min(MEAN_CALM_MS, (run.seconds * 1000) / 8);
  const calm = () => run.pause(calmMs * chance.between(0.3, 1.7));
  for (await calm(); !run.isOver; await calm()) {
    const victims = chance.odds(0.15) ? mortals : [chance.pick(mortals)];
    const signal = chance.odds(0.6) ? "SIGKILL" : "SIGTERM";
    const downMs = Math.min(chance.spread(...DOWN_MS), calmMs);
    // Left alone, leadership would settle on the node that is never stopped.
    if (chance.odds(0.5))
      await run.insist("a change of leader", () => admin.cluster.transferLeader(victims[0].address));
    run.say(`${signal} to ${victims.map(({ name }) => name).join(" and ")}, for ${Math.round(downMs)} ms`);
    await Promise.all(
      victims.map(async (node) => {
        // Requests go on meeting it for as long as it lasts.
        node.isStopping = true;
        const code = await node.stop(signal);
        node.isServing = false;
        assert.equal(code, signal === "SIGTERM" ? 0 : null, `${node.name} did not stop cleanly`);
        run.count(signal === "SIGTERM" ? "graceful restarts" : "kills");
        await run.pause(downMs);
        watchExit(await node.spawn().ready());
      }),
    );
  }
}

import { test } from "uvu";
import * as assert from "uvu/assert";
import { systemClock } from "#src/base/clock.js";
import { Drain } from "#src/operations/drain.js";
import { NodeStatus } from "#src/runtime/node-status.js";
import { eventually } from "../support/eventually.js";

test("a drained leader hands over once a voter can take it, though none could at first", async () => {
  const view = { role: "leader" };
  let looks = 0;
  let heir;
  let drain;
  const answers = {
    view: () => ({ self: "a", members: [{ id: "b", address: "b:1", reachable: true, phase: "ready" }] }),
    status: () => ({
      followers: [{ id: "b", reachable: ++looks > 2, matchIndex: 1 }],
      members: [{ id: "b", voter: true }],
    }),
    transferLeadership({ to }) {
      heir = to;
      view.role = "follower";
    },
  };
  const services = {
    clock: systemClock,
    log: { info() {} },
    threads: [],
    status: new NodeStatus(NodeStatus.allocate()),
    consensus: { view, watch() {} },
    office: {
      host(_address, handlers) {
        drain = handlers;
      },
      mailbox: () => ({ ask: async (type, message) => answers[type](message) }),
    },
  };
  new Drain(services, { drainMs: 1000, movesPerSecond: 1 });
  await new Promise((ok, fail) => drain.setDraining(true, { ok, fail }));
  await eventually(() => assert.is(heir, "b"));
});

test.run();

import { setImmediate as nextTurn } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { ALL_HOSTS, serviceKey } from "#src/model/service.js";
import { HostLists } from "#src/operations/host-lists.js";
import { ChangeStamps } from "#src/runtime/change-stamps.js";

const ORDERS = { namespace: "public", group: "DEFAULT_GROUP", name: "orders" };

test("a changed list has a later time within one millisecond, whenever it is asked for", async () => {
  for (let microtasks = 0; microtasks < 10; microtasks++) {
    let revision = 1;
    const list = () => ({ revision, hosts: Buffer.from("[]"), reachedProtection: false });
    // The first answer is arriving now, and the next takes a turn of the event loop, as mail does.
    const naming = { ask: () => (revision === 1 ? Promise.resolve(list()) : nextTurn(list())) };
    const stamps = new ChangeStamps(ChangeStamps.allocate());
    const lists = new HostLists(naming, stamps, { nowMs: () => 1000 });
    const get = () => lists.get(ORDERS, { clusters: "", healthyOnly: false }, "subscription");

    const first = get();
    for (let waited = 0; waited < microtasks; waited++) await null;
    revision++;
    stamps.bump(serviceKey(ORDERS));
    const told = (await Promise.all([first, get()])).map(
      (info) => `${info.list.revision} at ${info.lastRefTime}`,
    );
    assert.equal(told, ["1 at 1000", "2 at 1001"], `after ${microtasks} microtasks`);
  }
});

test("an offered list saves a fetch until the next change, and never overtakes one", async () => {
  const listAt = (revision) => ({ revision, hosts: Buffer.from("[]"), reachedProtection: false });
  const answers = [];
  const naming = { ask: () => new Promise((resolve) => answers.push(resolve)) };
  const stamps = new ChangeStamps(ChangeStamps.allocate());
  const lists = new HostLists(naming, stamps, { nowMs: () => 1000 });
  const key = serviceKey(ORDERS);
  const get = () => lists.get(ORDERS, ALL_HOSTS, "subscription");
  const offer = (revision) => {
    stamps.bump(key);
    lists.offer(key, listAt(revision), stamps.read(ChangeStamps.slotOf(key)));
  };

  const first = get();
  answers[0](listAt(1));
  await first;
  offer(2);
  assert.equal([get().list.revision, get().lastRefTime, answers.length], [2, 1001, 1]);

  stamps.bump(key);
  const fetched = get();
  answers[1](listAt(3));
  offer(4);
  const next = get();
  assert.instance(next, Promise);
  assert.is((await fetched).list.revision, 3);
  await nextTurn();
  answers[2](listAt(4));
  assert.is((await next).list.revision, 4);
});

test.run();

import assert from "node:assert";
import fc from "fast-check";
import { pack, unpack } from "msgpackr";
import { test } from "uvu";
import { isInstance } from "#src/distro/shapes.js";
import { instance as instanceField } from "#src/operations/naming-fields.js";
import { allReady, keepListed, populate, story } from "./stories.js";

const ODD_VALUES = [
  ...[undefined, null, true, -1, 0, 1, 2, 3, 0.5, 1024, 2 ** 31, 1e300, Number.NaN, Number.POSITIVE_INFINITY],
  ...["", "x", "a@@b", '"', '{"preserved.', '{"a":1}', "[]", "register", "differs", "lacks", "leaving"],
  ...[[], [null], [[]], [[0, null]], {}, { length: 9 }, Buffer.alloc(3)],
];

function placesIn(holder) {
  return Object.entries(holder).flatMap(([key, value]) => [
    { holder, key },
    ...(typeof value === "object" && value !== null && !ArrayBuffer.isView(value) ? placesIn(value) : []),
  ]);
}

/** A copy with one value, at any depth, replaced or left out. */
function damaged(chance, data) {
  const root = [unpack(pack(data))];
  const { holder, key } = chance.pick(placesIn(root));
  if (Array.isArray(holder) && chance.odds(0.15)) holder.splice(Number(key), 1);
  else holder[key] = chance.pick(ODD_VALUES);
  return root[0];
}

story(
  "no damaged letter, receipt or forwarded heartbeat stops a node or spoils a list",
  3,
  ({ cluster, world, nodes }) => {
    const { chance } = cluster;
    populate(world, 1);
    world.checks.add((_run, _service, hosts) => {
      for (const { metadata, weight } of hosts) {
        assert.ok(Object.values(metadata).every((value) => typeof value === "string"));
        assert.equal(typeof weight, "number");
      }
    });
    world.tamper = (data) => (chance.odds(0.3) ? damaged(chance, data) : data);
    for (let step = 0; step < 600; step++) {
      world.act(chance.pick(nodes));
      cluster.run(chance.spread(1, 100));
    }
    for (const { warnings } of nodes)
      assert.equal(warnings.filter((text) => text.includes("malformed")).length, 1);

    // A value that is wrong but well formed is believed, so only what comes after a fresh start has to be right.
    world.tamper = (data) => data;
    for (const provider of world.alive) provider.goSilent();
    for (const node of nodes) node.kill();
    for (const node of nodes) node.start();
    allReady(cluster);
    world.grpc(nodes[0]);
    cluster.until(() => world.lists(), 65_000);
  },
);

story(
  "a malformed letter changes nothing, and the refusal names the field",
  2,
  ({ cluster, world, nodes: [a, b] }) => {
    keepListed(world, populate(world));
    const { core } = a.run.distro;
    const [peer] = core.peers.values();
    const [{ client, service, sequence, atMs }] = a.run.core.own.publications();
    const letter = core.write(peer, 0);
    peer.settle(undefined);
    const removal = [client.id, 0, true, service.key, sequence + 1, atMs, 0, false, 0];
    letter.parts[0].changes = [...removal, ...removal.slice(0, -1)];
    const failures = [];
    b.run.peers.answer(a.id, "distro", letter, { fail: ({ message }) => failures.push(message) });
    assert.deepEqual(failures, ['the letter is malformed in "parts"']);
    assert.ok(world.lists());
    cluster.run(2000);
  },
);

test("every instance that a client may register is one that a peer takes", () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: fc.constantFrom('"', "\\", "\n", "\0", "\ud800", "u") }),
  );
  const given = fc.record({
    ip: fc.ipV6(),
    port: fc.nat(65_535),
    clusterName: fc.stringMatching(/^[\w-]{0,64}$/),
    weight: fc.double({ noNaN: true, noDefaultInfinity: true }),
    instanceId: text,
    metadata: fc.dictionary(text, fc.oneof(text, fc.integer(), fc.boolean())),
  });
  const largest = [
    { metadata: { k: "\0".repeat(65_535) } },
    {
      metadata: Object.fromEntries(
        Array.from({ length: 65_536 }, (_, code) => [String.fromCharCode(code), ""]),
      ),
    },
  ].map((fields) => [{ ip: "127.0.0.1", ...fields }]);
  fc.assert(
    fc.property(given, (fields) => isInstance(instanceField.parse(fields))),
    { seed: 1, numRuns: 300, examples: largest },
  );
});

test.run();

import { rejects } from "node:assert/strict";
import * as assert from "uvu/assert";
import { instance, listed, pushed, query, subscribe } from "./support/checks.js";
import { interopSuite } from "./support/suite.js";

// SDKs send persistent instances over gRPC from 2.3 on, and over HTTP before that.
const { eachSdk, allSdks, run } = interopSuite("persistent instances", { since: "2.0" });

/** A server may probe a persistent instance, so it is given the server's own port. */
function persistent({ port }, fields) {
  return instance(port, { ephemeral: false, ...fields });
}

eachSdk(
  "an instance outlives its client, and any other can remove it",
  async ({ sdk, nodes: [node], name }) => {
    const [consumer, provider] = await Promise.all([1, 2].map(() => sdk.naming(node.address)));
    const listener = await subscribe(sdk, consumer, name);
    await provider.registerInstance(name, persistent(node));
    await pushed(listener, [node.port]);

    // The loss of an ephemeral instance shows that the server has seen the client go.
    await provider.registerInstance(`${name}-witness`, instance(8001));
    await listed(consumer, `${name}-witness`, [8001]);
    await provider.shutDown();
    await listed(consumer, `${name}-witness`, []);
    await listed(consumer, name, [node.port]);

    await consumer.deregisterInstance(name, persistent(node));
    await pushed(listener, []);
  },
);

eachSdk("a service takes instances of one kind only", async ({ sdk, nodes: [node], name }) => {
  // After such a refusal an SDK distrusts its connection for a moment, so each is refused only once.
  const [first, second] = await Promise.all([1, 2].map(() => sdk.naming(node.address)));
  await first.registerInstance(`${name}-kept`, persistent(node));
  await second.registerInstance(`${name}-fleeting`, instance(8001));

  await rejects(first.registerInstance(`${name}-kept`, instance(8001)), /ErrCode:400.*persistent/);
  await rejects(second.registerInstance(`${name}-fleeting`, persistent(node)), /ErrCode:400.*ephemeral/);
});

allSdks("registrations and removals survive a crash", async ({ sdks, nodes: [node], name }) => {
  const fields = { weight: 3, clusterName: "east", metadata: { role: "primary" } };
  for (const sdk of sdks) {
    const naming = await sdk.naming(node.address);
    await naming.registerInstance(`${name}-removed-${sdk.version}`, persistent(node));
    await naming.deregisterInstance(`${name}-removed-${sdk.version}`, persistent(node));
    await naming.registerInstance(`${name}-kept-${sdk.version}`, persistent(node, fields));
    await naming.shutDown();
  }

  await node.restart("SIGKILL");

  for (const sdk of sdks) {
    const naming = await sdk.naming(node.address);
    await listed(naming, `${name}-kept-${sdk.version}`, [node.port]);
    const [{ weight, clusterName, metadata, ephemeral }] = await query(naming, `${name}-kept-${sdk.version}`);
    assert.equal({ weight, clusterName, metadata, ephemeral }, { ...fields, ephemeral: false });
    await listed(naming, `${name}-removed-${sdk.version}`, []);
  }
});

run();

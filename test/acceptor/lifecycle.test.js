import { once } from "node:events";
import * as assert from "uvu/assert";
import { decodeMessage, encodeMessage } from "#src/client/messages.js";
import { Transport } from "#src/client/transport.js";
import { SDK_METHODS } from "#src/wire/payload.js";
import { eventually } from "../support/eventually.js";
import { nodeSuite, service } from "../support/naming.js";

/** A connection on which the test takes each step of opening itself. */
function bare(server) {
  const transport = new Transport(`127.0.0.1:${server.settings.grpcPort}`);
  const call = async (type, body = {}) =>
    decodeMessage(await transport.call(SDK_METHODS.request.path, encodeMessage(type, body), 20_000));
  const setUp = (fields) => {
    const stream = transport.openStream(SDK_METHODS.requestBiStream).on("error", () => {});
    const received = [];
    stream.on("data", (bytes) => received.push(decodeMessage(bytes)));
    stream.write(encodeMessage("ConnectionSetupRequest", { labels: { module: "naming" }, ...fields }));
    return { stream, received };
  };
  return { transport, call, setUp };
}

const opening = nodeSuite("opening a connection");

opening("setup is acked if and only if it has an ability table", async ({ server }) => {
  const setups = [
    [{ abilityTable: {} }, ["SetupAckRequest", "NotifySubscriberRequest"]],
    [{ abilityTable: null, abilities: { remoteAbility: {} } }, ["NotifySubscriberRequest"]],
    [{ clientAbilities: {} }, ["NotifySubscriberRequest"]],
  ];
  for (const [fields, expected] of setups) {
    const { transport, call, setUp } = bare(server);
    const { received } = setUp(fields);
    await call("SubscribeServiceRequest", { ...service("acked"), subscribe: true });
    await eventually(() =>
      assert.equal(
        received.map(({ type }) => type),
        expected,
      ),
    );
    for (const { body } of received) assert.equal(body.headers, {});
    transport.close();
  }
});

opening("a call that overtakes the setup is held for it", async ({ server }) => {
  const { transport, call, setUp } = bare(server);
  const { body } = await call("ServerCheckRequest");
  assert.match(body.connectionId, /^\d{13}_127\.0\.0\.1_\d+$/);
  const early = call("HealthCheckRequest");
  setUp({});
  assert.is((await early).type, "HealthCheckResponse");
  transport.close();
});

opening("without setup, a known type gets 301 and an unknown one 302", async ({ server }) => {
  const { transport, call } = bare(server);
  assert.is((await call("HealthCheckRequest")).body.errorCode, 301);
  assert.is((await call("NoSuchRequest")).body.errorCode, 302);
  transport.close();
});

opening(
  "pushes stay on the first stream, and once it ends the client is told to reconnect",
  async ({ server }) => {
    const { transport, call, setUp } = bare(server);
    const first = setUp({});
    await call("HealthCheckRequest");
    const second = setUp({ abilityTable: {} });
    await once(second.stream, "data");
    await call("SubscribeServiceRequest", { ...service("streams"), subscribe: true });
    await eventually(() => assert.is(first.received.length, 1));
    assert.is(second.received.length, 1);

    first.stream.end();
    await once(first.stream, "end");
    assert.is((await call("HealthCheckRequest")).body.errorCode, 301);
    transport.close();
  },
);

opening("a setup that cannot be read, or is oversized, closes the connection", async ({ server }) => {
  const labels = { large: "x".repeat(70_000) };
  for (const body of [Buffer.from("{"), { labels }]) {
    const { transport } = bare(server);
    transport
      .openStream(SDK_METHODS.requestBiStream)
      .on("error", () => {})
      .write(encodeMessage("ConnectionSetupRequest", body));
    await transport.closed;
  }
});

opening("the early SDKs' requestStream is unimplemented, as in Nacos", async ({ server }) => {
  const { transport } = bare(server);
  const call = transport.call(
    SDK_METHODS.requestStream.path,
    encodeMessage("ServerCheckRequest", {}),
    20_000,
  );
  assert.match(await call.then(assert.unreachable, String), /UNIMPLEMENTED/);
  transport.close();
});

opening.run();

const liveness = nodeSuite("liveness of connections", { silenceMs: 500, probeTimeoutMs: 2000 });

liveness(
  "a provider that goes silent is removed, and one that answers probes in Go's way stays",
  async ({ connect, events }) => {
    const [silent, quiet] = [
      await connect({ manualAcks: true, idleMs: 0 }),
      await connect({ manualAcks: true, idleMs: 0 }),
    ];
    quiet.on("push", ({ ack }) => ack({ success: false }));
    const subscriber = await connect();
    await quiet.register(service("probed"), { ip: "127.0.0.1", port: 1 });
    await silent.register(service("probed"), { ip: "127.0.0.1", port: 2 });
    await subscriber.subscribe(service("probed"));

    assert.is(await silent.closed, "closed-by-server");
    await subscriber.pushed(["127.0.0.1:1"]);
    await eventually(() =>
      assert.is(
        events.find(({ type, clientId }) => type === "deregister" && clientId === silent.id)?.reason,
        "silent",
      ),
    );
    assert.ok(quiet.isOpen);
  },
);

liveness("a connection that never sets up is closed, however busy it is", async ({ server }) => {
  const { transport, call } = bare(server);
  const busy = setInterval(() => call("ServerCheckRequest").catch(() => {}), 50);
  await transport.closed;
  clearInterval(busy);
});

liveness.run();

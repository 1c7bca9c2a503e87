import { createSocket } from "node:dgram";
import { once } from "node:events";
import { gunzipSync } from "node:zlib";
import * as assert from "uvu/assert";
import { pollService } from "#src/operations/udp-poll.js";
import { suiteWithNode } from "../http/support.js";
import { eventually } from "../support/eventually.js";
import { metric } from "../support/server.js";

const test = suiteWithNode("UDP push", { acceptors: 2, udpAckTimeoutMs: 100, udpSubscriptionMs: 2000 });

/** Listens as a 1.x SDK does. `ackAs` gives the form of the id in its acks; with null, it sends none. */
async function receiver({ ackAs = String, address = "127.0.0.1", port = 0 } = {}) {
  const socket = createSocket("udp4").unref();
  const pushes = [];
  socket.on("message", (packet, from) => {
    const zipped = packet[0] === 0x1f;
    const { data, lastRefTime } = JSON.parse(zipped ? gunzipSync(packet) : packet);
    pushes.push({ zipped, ...JSON.parse(data) });
    socket.send("not an ack", from.port, from.address);
    if (ackAs)
      socket.send(
        JSON.stringify({ type: "push-ack", lastRefTime: ackAs(lastRefTime) }),
        from.port,
        from.address,
      );
  });
  await once(socket.bind(port, address), "listening");
  return { pushes, udpPort: socket.address().port };
}

const register = (http, serviceName, port, metadata = {}) =>
  http(
    "POST /v1/ns/instance",
    {},
    { form: { serviceName, ip: "127.0.0.1", port, metadata: JSON.stringify(metadata) } },
  );
const pushesCounted = (server, outcome) => metric(server, "muster_udp_pushes_total", `"${outcome}"`);

/** Keeps the subscription alive while it waits. */
function pollUntil(http, query, check, options) {
  return eventually(async () => {
    const { json } = await http("GET /v1/ns/instance/list", query, options);
    await check(json);
  });
}

test("a change is pushed as the list would show it, gzipped when long, and acked in either form", async ({
  http,
  server,
}) => {
  for (const ackAs of [String, Number]) {
    const { pushes, udpPort } = await receiver({ ackAs });
    const query = { serviceName: `G@@orders${udpPort}`, clusters: "DEFAULT,b", udpPort };
    const ackedBefore = await pushesCounted(server, "acked");
    await pollUntil(http, query, () => assert.is(pushes[0].zipped, false));
    for (let port = 1; port <= 5; port++) await register(http, query.serviceName, port);
    await pollUntil(http, query, async (list) => {
      const { zipped, name, clusters, hosts } = pushes.at(-1);
      assert.equal([zipped, name, clusters, hosts], [true, list.name, list.clusters, list.hosts]);
      assert.ok((await pushesCounted(server, "acked")) > ackedBefore);
    });
    await eventually(async () => assert.is(await metric(server, "muster_udp_subscriptions"), 0));
  }
});

test("pushes go to the address that polled, are tried three times, and end when the polls do", async ({
  http,
  server,
}) => {
  const own = await receiver({ ackAs: null });
  const named = await receiver({ address: "127.0.0.2", port: own.udpPort });
  const query = { serviceName: "quiet", udpPort: own.udpPort, clientIP: "127.0.0.2" };
  await pollUntil(http, query, () => assert.ok(own.pushes.length >= 3), {
    headers: { "X-Forwarded-For": "127.0.0.2" },
  });
  await eventually(async () => assert.is(await metric(server, "muster_udp_subscriptions"), 0));
  assert.equal([own.pushes.length, named.pushes.length], [3, 0]);
});

test("a packet that the Go SDK would read cut short is sent only to the others", async ({ http, server }) => {
  const [go, java] = [await receiver(), await receiver()];
  await register(http, "large", 1, { key: crypto.getRandomValues(Buffer.alloc(6000)).toString("hex") });
  await pollUntil(http, { serviceName: "large", udpPort: java.udpPort }, () => assert.ok(java.pushes.length));
  await pollUntil(
    http,
    { serviceName: "large", udpPort: go.udpPort },
    async () => assert.ok(await pushesCounted(server, "too-large")),
    { headers: { "User-Agent": "Nacos-Go-Client:v1.1.6" } },
  );
  assert.equal(go.pushes, []);
});

test("a poll whose socket has lost its address subscribes nobody", () => {
  const subscribed = [];
  const services = {
    access: { guarantorOf() {} },
    hostLists: { get() {} },
    office: { mailbox: () => ({ tell: (_renew, { ip }) => subscribed.push(ip) }) },
  };
  const input = pollService.input.parse({ serviceName: "reset", udpPort: 9 });
  for (const ip of ["", "127.0.0.2"]) pollService.handle(input, { ip, headers: {} }, services);
  assert.equal(subscribed, ["127.0.0.2"]);
});

test.run();

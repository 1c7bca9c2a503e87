import { createSocket } from "node:dgram";
import { once } from "node:events";
import { gunzipSync } from "node:zlib";
import { Connection } from "#src/client/index.js";

/**
 * What a client has been pushed. Servers merge and repeat pushes as they please, so what counts is the
 * latest host list of each service (as for an SDK, the reply to a subscription is one), and which notices have come since the last look.
 */
class Inbox {
  lists = {};
  notices = new Map();

  receive(type, { requestId: _, ...body }) {
    const list = body.serviceInfo;
    if (list) this.lists[`${list.groupName}@@${list.name}`] = list;
    else this.notices.set(JSON.stringify([type, body]), { type, ...body });
  }

  get pushed() {
    return { lists: Object.values(this.lists), notices: [...this.notices.values()] };
  }
}

async function openGrpc({ address, token }, module) {
  const connection = await Connection.open(address, {
    module,
    clientVersion: "Nacos-Java-Client:v2.5.1",
    labels: { AppName: "shop" },
    headers: { accessToken: token, app: "shop" },
    timeoutMs: 60_000,
  });
  const inbox = new Inbox();
  connection.on("push", ({ type, body }) => type !== "ClientDetectionRequest" && inbox.receive(type, body));
  return { id: connection.id, inbox, connection, close: () => connection.close() };
}

async function openUdp() {
  const socket = createSocket("udp4").bind(0, "127.0.0.1");
  await once(socket, "listening");
  const inbox = new Inbox();
  socket.on("message", (bytes, { port, address }) => {
    const { type, data, lastRefTime } = JSON.parse(
      bytes[0] === 0x1f ? gunzipSync(bytes) : bytes,
      (key, value) => (key === "data" ? JSON.parse(value) : value),
    );
    inbox.receive(type, { serviceInfo: data });
    socket.send(JSON.stringify({ type: "push-ack", lastRefTime, data: "" }), port, address);
  });
  return { id: String(socket.address().port), inbox, close: () => socket.close() };
}

/** A name is "udp", or a module with something to tell its connections apart, as in "naming-provider". */
export function openClient(target, name) {
  return name === "udp" ? openUdp() : openGrpc(target, name.split("-")[0]);
}

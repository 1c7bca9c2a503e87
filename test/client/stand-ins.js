import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import * as assert from "uvu/assert";
import { eventually } from "../support/eventually.js";
import { freePort } from "../support/ports.js";
import { OK, startScriptedServer } from "./scripted-server.js";
import { at, closeClients } from "./support.js";

const stops = [];

export async function stopAll() {
  await closeClients();
  await Promise.all(stops.splice(0).map((stop) => stop()));
}

export const md5 = (content) => (content ? createHash("md5").update(content).digest("hex") : "");
export const refusal = (errorCode) => ({ resultCode: 500, errorCode, message: "no" });
export const nowhere = async () => `127.0.0.1:${await freePort()}`;

/** Serves one list and one config, which a test changes without any push. */
export async function serve(handlers = {}) {
  const state = { hosts: [at(1)], lastRefTime: 100, content: "one" };
  const info = () => ({
    name: "web",
    groupName: "DEFAULT_GROUP",
    hosts: state.hosts,
    lastRefTime: state.lastRefTime,
  });
  const server = await startScriptedServer({
    InstanceRequest: () => ["InstanceResponse", OK],
    SubscribeServiceRequest: () => ["SubscribeServiceResponse", { ...OK, serviceInfo: info() }],
    ServiceQueryRequest: () => ["QueryServiceResponse", { ...OK, serviceInfo: info() }],
    ConfigQueryRequest: () => [
      "ConfigQueryResponse",
      state.content ? { ...OK, content: state.content } : refusal(300),
    ],
    ConfigBatchListenRequest: ({ body }) => [
      "ConfigChangeBatchListenResponse",
      { ...OK, changedConfigs: body.configListenContexts.filter((held) => held.md5 !== md5(state.content)) },
    ],
    ...handlers,
  });
  stops.push(server.stop);
  return {
    ...server,
    state,
    got: (type) => server.requests.filter((request) => request.type === type),
    async pushList(hosts, lastRefTime) {
      const requestId = String(server.streamed.length);
      server.push("NotifySubscriberRequest", { requestId, serviceInfo: { ...info(), hosts, lastRefTime } });
      await eventually(() => assert.ok(server.streamed.some(({ body }) => body.requestId === requestId)));
    },
  };
}

export async function serveHttp(answer, port = 0) {
  const server = createServer(async (request, response) => {
    const [status, body] = answer(request.url, new URLSearchParams(await text(request))) ?? [];
    if (status) response.writeHead(status).end(body);
  }).listen(port, "127.0.0.1");
  await once(server, "listening");
  stops.push(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

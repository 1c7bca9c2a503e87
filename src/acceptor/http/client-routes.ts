import type { InstanceAddress } from "../../model/instance.js";
import type { Subscriber } from "../../model/naming-views.js";
import { parseServiceKey, type ServiceName } from "../../model/service.js";
import {
  describeClient,
  listClientIds,
  listPublishers,
  listRegistrations,
  listSubscribers,
} from "../../operations/client-views.js";
import type { Call } from "./call.js";
import { sendLongList } from "./long-replies.js";
import { addressIn, SERVICE, serviceIn } from "./naming-parameters.js";
import { page, pageIn, pageOf } from "./pages.js";
import { type ApiVersion, type Route, under } from "./route.js";

const CLIENT = ["/v2/ns/client", "/v3/admin/ns/client"];
const SUBSCRIBERS_PAGE_SIZE = 1000;

/** A connection's id is `time_ip_port`, and that of a client that speaks HTTP `ip:port#ephemeral`. */
const CONNECTION_ID = /^(?<time>\d+)_(?<ip>.*)_(?<port>\d+)$/;
const ADDRESS_ID = /^(?<ip>.*):(?<port>\d+)#\w+$/;

function serviceShape({ namespace, group, name }: ServiceName, version: ApiVersion): object {
  return version === 2
    ? { namespace, group, serviceName: name }
    : { namespaceId: namespace, groupName: group, serviceName: name };
}

function publishedShape({ ip, port, cluster }: InstanceAddress, version: ApiVersion): object {
  return { ip, port, [version === 2 ? "cluster" : "clusterName"]: cluster };
}

function subscriberInfo({ app, agent, ip, port }: Subscriber, version: ApiVersion): object {
  return version === 2
    ? { app, agent, addr: `${ip}:${port}` }
    : { appName: app, agent, address: `${ip}:${port}` };
}

function subscriberShape({ ip, port, agent, app, subscriptions }: Subscriber, version: ApiVersion): object {
  const { service: key, clusters } = subscriptions[0] as Subscriber["subscriptions"][number];
  const service = parseServiceKey(key);
  if (version === 3)
    return { ...serviceShape(service, 3), ip, port, agent, appName: app, address: `${ip}:${port}` };
  const serviceName = `${service.group}@@${service.name}`;
  return {
    addrStr: `${ip}:${port}`,
    agent,
    app,
    ip,
    port,
    namespaceId: service.namespace,
    serviceName,
    cluster: clusters,
  };
}

/** Admits all where the call names no address. */
function atAddressIn(call: Call): (candidate: { ip: string; port: number }) => boolean {
  const wanted = addressIn(call);
  return ({ ip, port }) => ip === (wanted.ip ?? ip) && port === (wanted.port ?? port);
}

const clientIn = (call: Call): object => ({ clientId: call.text("clientId") });

export const CLIENT_ROUTES: Route[] = [
  {
    at: ["GET /v1/ns/service/subscribers", "GET /v3/admin/ns/service/subscribers"],
    summary: "List a service's subscribers",
    takes: `${SERVICE} pageNo pageSize`,
    async serve(call) {
      const found = pageOf(
        await call.run(listSubscribers, serviceIn(call)),
        pageIn(call, SUBSCRIBERS_PAGE_SIZE),
      );
      const shape = (subscriber: Subscriber): object => subscriberShape(subscriber, call.version);
      return call.version === 1
        ? { count: found.totalCount, subscribers: found.items.map(shape) }
        : page(found, shape);
    },
  },
  {
    at: under(CLIENT, "GET", "/list"),
    summary: "List the ids of naming clients",
    serve: async (call) => sendLongList(call, { items: await call.run(listClientIds), shape: (id) => id }),
  },
  {
    at: under(CLIENT, "GET"),
    summary: "Describe a client",
    takes: "clientId*",
    async serve(call) {
      const { clientId, publisher, subscriber } = await call.run(describeClient, clientIn(call));
      const connection = CONNECTION_ID.exec(clientId)?.groups;
      const address = connection ?? ADDRESS_ID.exec(clientId)?.groups;
      return {
        clientId,
        ephemeral: publisher?.kind !== "persistent",
        lastUpdatedTime: publisher?.publishedAtMs ?? Number(connection?.time ?? 0),
        clientType: connection ? "connection" : "ipPort",
        connectType: connection && "GRPC",
        appName: subscriber?.app,
        version: subscriber?.agent,
        clientIp: subscriber?.ip ?? address?.ip,
        clientPort: call.version === 2 ? address?.port : Number(address?.port),
      };
    },
  },
  {
    at: under(CLIENT, "GET", "/publish/list"),
    summary: "List what a client has registered",
    takes: "clientId*",
    async serve(call) {
      const { version } = call;
      await call.run(describeClient, clientIn(call));
      return sendLongList(call, {
        items: await call.run(listRegistrations, clientIn(call)),
        shape: (one) =>
          Object.assign(serviceShape(parseServiceKey(one.service), version), {
            [version === 2 ? "registeredInstance" : "publisherInfo"]: publishedShape(one, version),
          }),
      });
    },
  },
  {
    at: under(CLIENT, "GET", "/subscribe/list"),
    summary: "List what a client subscribes to",
    takes: "clientId*",
    async serve(call) {
      const { subscriber } = await call.run(describeClient, { ...clientIn(call), withSubscriptions: true });
      if (!subscriber) return [];
      const info = { subscriberInfo: subscriberInfo(subscriber, call.version) };
      return sendLongList(call, {
        items: subscriber.subscriptions,
        shape: ({ service }) => Object.assign(serviceShape(parseServiceKey(service), call.version), info),
      });
    },
  },
  {
    at: under(CLIENT, "GET", "/service/publisher/list"),
    summary: "List the clients that have registered a service",
    takes: `${SERVICE} ip port`,
    serve: async (call) =>
      sendLongList(call, {
        items: (await call.run(listPublishers, serviceIn(call))).filter(atAddressIn(call)),
        shape: (one) => ({ clientId: one.clientId, ...publishedShape(one, call.version) }),
      }),
  },
  {
    at: under(CLIENT, "GET", "/service/subscriber/list"),
    summary: "List the clients that subscribe to a service",
    takes: `${SERVICE} ip port`,
    serve: async (call) =>
      (await call.run(listSubscribers, serviceIn(call))).filter(atAddressIn(call)).map((subscriber) => {
        const { clientId, ip, port } = subscriber;
        return { clientId, ...(call.version === 2 ? { ip, port } : subscriberInfo(subscriber, 3)) };
      }),
  },
];

import type { Subscriber, SubscriberFilter } from "../model/naming-views.js";
import { type Connection, shortLabel } from "../operations/caller.js";
import type { Subscriptions } from "../operations/subscriptions.js";
import type { Handlers } from "../runtime/mailbox.js";
import type { ConnectionViewsProtocol } from "../runtime/protocols/connection-views.js";
import type { UdpSubscriber } from "../runtime/protocols/udp.js";
import type { Sessions } from "./sessions.js";

/** As in Nacos, a client that speaks HTTP is named by its address and by whether it is ephemeral. */
const udpIdOf = ({ ip, port }: UdpSubscriber): string => `${ip}:${port}#true`;

type Interests = Iterable<{ topic: string; detail: { clusters: string } }>;

function subscriptionsOf(interests: Interests): Subscriber["subscriptions"] {
  return Array.from(interests, ({ topic, detail }) => ({
    service: topic,
    clusters: detail.clusters,
  }));
}

function connected({ id, reportedIp, clientVersion, labels }: Connection, interests: Interests): Subscriber {
  return {
    clientId: id,
    kind: "connection",
    ip: shortLabel(reportedIp),
    port: Number(id.slice(id.lastIndexOf("_") + 1)),
    agent: shortLabel(clientVersion),
    app: shortLabel(labels.get("AppName")),
    subscriptions: subscriptionsOf(interests),
  };
}

function polling(subscriber: UdpSubscriber, interests: Interests): Subscriber {
  const { ip, port, agent, app } = subscriber;
  return {
    clientId: udpIdOf(subscriber),
    kind: "udp",
    ip,
    port,
    agent,
    app,
    subscriptions: subscriptionsOf(interests),
  };
}

export function connectionViewHandlers(
  sessions: Sessions,
  { watch, udp }: Subscriptions,
): Handlers<ConnectionViewsProtocol> {
  const find = (filter: SubscriberFilter): Subscriber[] => {
    if ("service" in filter) {
      return [
        ...Array.from(watch.ofTopic(filter.service), (interest) => connected(interest.watcher, [interest])),
        ...Array.from(udp.watch.ofTopic(filter.service), (interest) => polling(interest.detail, [interest])),
      ];
    }
    const session = [...sessions.all()].find(({ id }) => id === filter.clientId);
    if (session) return [connected(session, filter.brief ? [] : watch.ofWatcher(session))];
    const leases = [...udp.all()].filter(({ detail }) => udpIdOf(detail) === filter.clientId);
    return leases[0] ? [polling(leases[0].detail, leases)] : [];
  };
  return {
    subscribers: (filter, reply) => reply.ok(find(filter)),
    clientIds: (_nothing, reply) =>
      reply.ok(
        [...sessions.all()].filter(({ labels }) => labels.get("module") === "naming").map(({ id }) => id),
      ),
    connectionCount: (_nothing, reply) =>
      reply.ok([...sessions.all()].filter(({ hasSetUp }) => hasSetUp).length),
    move: (move, reply) => reply.ok(sessions.move(move)),
    disconnect({ clientId, unlist }, reply): void {
      const session = [...sessions.all()].find(({ id }) => id === clientId);
      if (session && unlist) {
        // One that has been asked to move would otherwise keep its grace.
        session.move?.timer.cancel();
        session.move = undefined;
      }
      session?.close(unlist ? "evicted" : "reset");
      reply.ok(session !== undefined);
    },
    subscriptionCount: (_nothing, reply) => reply.ok(watch.size + udp.watch.size),
  };
}

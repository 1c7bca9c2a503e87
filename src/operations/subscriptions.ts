import {
  type HostList,
  parseServiceKey,
  type ServiceKey,
  type ServiceName,
  serviceKey,
} from "../model/service.js";
import { NAMING, subscriptionsAddress } from "../runtime/protocols/naming.js";
import { UDP_ACCEPTOR, UDP_PUSHES } from "../runtime/protocols/udp.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { type Interest, Watch } from "../watch/watch.js";
import { serviceInfoPieces } from "../wire/hosts.js";
import { encodePushWith, type Push } from "../wire/push.js";
import type { Connection } from "./caller.js";
import { deltaPush } from "./delta-pushes.js";
import type { HostLists } from "./host-lists.js";
import { byClusters, UdpPushes, type UdpPushSettings } from "./udp-pushes.js";

export interface SubscriptionSettings extends UdpPushSettings {
  pushAckTimeoutMs: number;
  pushRetryMs: number;
}

interface Subscription {
  readonly clusters: string;
  ackedRevision: number | undefined;
  /** Kept only for a subscriber that takes deltas. Those that are up to date share one. */
  ackedList?: HostList | undefined;
}

/** A few milliseconds of writing. */
const PUSHES_PER_TURN = 250;

/** The subscribers on this acceptor, and the pushing of host lists to them. */
export class Subscriptions {
  readonly watch: Watch<Connection, Subscription>;
  /** Empty on every acceptor but one. */
  readonly udp: UdpPushes;
  readonly pushes = { acked: 0, failed: 0 };

  constructor(
    private readonly world: Surroundings,
    private readonly settings: SubscriptionSettings,
    acceptor: number,
    private readonly hostLists: HostLists,
  ) {
    const naming = world.office.mailbox(NAMING);
    const topicWatched = (service: ServiceKey): void => {
      const watched = [this.watch, this.udp.watch].some(
        (watch) => !watch.ofTopic(service)[Symbol.iterator]().next().done,
      );
      naming.tell("watch", { acceptor, service, watched });
    };
    this.udp = new UdpPushes(world, settings, hostLists, topicWatched);
    this.watch = new Watch(world.clock, {
      deliver: (service, interests): void => this.deliver(service, interests),
      retryDelayMs: ({ watcher, topic, failures }): number => {
        world.trace.emit({
          type: "push-failed",
          service: parseServiceKey(topic),
          clientId: watcher.id,
          attempts: failures,
        });
        return settings.pushRetryMs;
      },
      topicWatched,
    });
    world.office.host(subscriptionsAddress(acceptor), {
      changed: ([service, list, stamp]) => {
        if (list) hostLists.offer(service, list, stamp as number);
        this.watch.changed(service);
        this.udp.watch.changed(service);
      },
    });
    if (acceptor === UDP_ACCEPTOR)
      world.office.host(UDP_PUSHES, {
        renew: (subscriber) => this.udp.renew(subscriber),
        revoke: (user) => this.udp.revoke(user),
      });
  }

  /**
   * The reply to a subscription and the pushes travel on different streams, and an SDK that reads
   * them out of order keeps the older list. So the first push waits a moment, and is always sent.
   */
  add(connection: Connection, service: ServiceName, clusters: string): void {
    const subscription = { clusters, ackedRevision: undefined };
    this.watch.add(connection, serviceKey(service), subscription, this.settings.firstPushDelayMs);
    this.world.trace.emit({ type: "subscribe", service, clientId: connection.id });
  }

  remove(connection: Connection, service: ServiceName): void {
    if (this.watch.remove(connection, serviceKey(service))) {
      this.world.trace.emit({ type: "unsubscribe", service, clientId: connection.id });
    }
  }

  private deliver(key: ServiceKey, interests: Interest<Connection, Subscription>[]): void {
    for (const [clusters, alike] of byClusters(interests))
      void this.push(parseServiceKey(key), clusters, alike);
  }

  private async push(
    service: ServiceName,
    clusters: string,
    interests: Interest<Connection, Subscription>[],
  ): Promise<void> {
    const info = await this.hostLists.get(service, { clusters, healthyOnly: false }, "subscription");
    const { revision } = info.list;
    let stock: Push | undefined;
    const byBase = new Map<HostList | undefined, Push>();
    let looked = 0;
    for (const interest of interests) {
      if (++looked % PUSHES_PER_TURN === 0) await new Promise<void>((go) => this.world.clock.defer(go));
      if (interest.phase === "ended" || interest.detail.ackedRevision === revision) {
        this.watch.settle(interest, true);
        continue;
      }
      const { watcher, detail } = interest;
      let push: Push;
      if (watcher.takesDeltas) {
        push = byBase.get(detail.ackedList) ?? deltaPush(service.namespace, info, detail.ackedList);
        byBase.set(detail.ackedList, push);
      } else {
        stock ??= encodePushWith("NotifySubscriberRequest", "naming", (opening) =>
          serviceInfoPieces(`${opening},"serviceInfo":`, info, "}"),
        );
        push = stock;
      }
      watcher.push(push, this.settings.pushAckTimeoutMs, (acked) => {
        detail.ackedRevision = acked ? revision : undefined;
        if (watcher.takesDeltas) detail.ackedList = acked ? info.list : undefined;
        this.pushes[acked ? "acked" : "failed"]++;
        this.watch.settle(interest, acked);
      });
    }
  }
}

import { parseServiceKey, type ServiceKey, type ServiceName, serviceKey } from "../model/service.js";
import { NAMING, subscriptionsAddress } from "../runtime/protocols/naming.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { type Interest, Watch } from "../watch/watch.js";
import { encodeServiceInfo } from "../wire/hosts.js";
import { encodePushWith, type Push } from "../wire/push.js";
import type { Connection } from "./caller.js";
import type { HostLists } from "./host-lists.js";

export interface SubscriptionSettings {
  firstPushDelayMs: number;
  pushAckTimeoutMs: number;
  pushRetryMs: number;
}

interface Subscription {
  readonly clusters: string;
  ackedRevision: number | undefined;
}

/** The subscribers on this acceptor, and the pushing of host lists to them. */
export class Subscriptions {
  readonly watch: Watch<Connection, Subscription>;
  readonly pushes = { acked: 0, failed: 0 };

  constructor(
    private readonly world: Surroundings,
    private readonly settings: SubscriptionSettings,
    acceptor: number,
    private readonly hostLists: HostLists,
  ) {
    const naming = world.office.mailbox(NAMING);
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
      topicWatched: (service, watched): void => naming.tell("watch", { acceptor, service, watched }),
    });
    world.office.host(subscriptionsAddress(acceptor), { changed: (service) => this.watch.changed(service) });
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
    const byClusters = new Map<string, Interest<Connection, Subscription>[]>();
    for (const interest of interests) {
      const alike = byClusters.get(interest.detail.clusters);
      if (alike) alike.push(interest);
      else byClusters.set(interest.detail.clusters, [interest]);
    }
    for (const [clusters, alike] of byClusters) void this.push(parseServiceKey(key), clusters, alike);
  }

  private async push(
    service: ServiceName,
    clusters: string,
    interests: Interest<Connection, Subscription>[],
  ): Promise<void> {
    const info = await this.hostLists.get(service, { clusters, healthyOnly: false }, "subscription");
    const { revision } = info.list;
    let push: Push | undefined;
    for (const interest of interests) {
      if (interest.phase === "ended" || interest.detail.ackedRevision === revision) {
        this.watch.settle(interest, true);
        continue;
      }
      push ??= encodePushWith("NotifySubscriberRequest", "naming", (opening) =>
        encodeServiceInfo(`${opening},"serviceInfo":`, info, "}"),
      );
      interest.watcher.push(push, this.settings.pushAckTimeoutMs, (acked) => {
        interest.detail.ackedRevision = acked ? revision : undefined;
        this.pushes[acked ? "acked" : "failed"]++;
        this.watch.settle(interest, acked);
      });
    }
  }
}

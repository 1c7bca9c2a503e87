import type { Timer } from "../base/clock.js";
import { parseServiceKey, type ServiceKey } from "../model/service.js";
import { type UdpAddress, UdpSocket } from "../probes/udp-socket.js";
import type { UdpSubscriber } from "../runtime/protocols/udp.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { type Interest, Watch } from "../watch/watch.js";
import { decodeUdpAck, encodeUdpPush, packetLimitOf } from "../wire/udp-push.js";
import type { HostLists } from "./host-lists.js";

export interface UdpPushSettings {
  host: string;
  firstPushDelayMs: number;
  udpSubscriptionMs: number;
  udpAckTimeoutMs: number;
}

interface Lease extends UdpSubscriber {
  renewedAtMs: number;
  ackedRevision: number | undefined;
}

type UdpInterest = Interest<string, Lease>;

const LEASES_BYTES = 64 * 1024 * 1024;
const LEASE_OVERHEAD_BYTES = 900;
/** UDP is a hint: a client that misses every attempt catches up at its next poll. */
const ATTEMPTS = 3;
const SWEEPS_PER_LEASE = 10;

function bytesOf({ service, clusters, agent, app }: UdpSubscriber): number {
  return LEASE_OVERHEAD_BYTES + 2 * (service.length + clusters.length) + agent.length + app.length;
}

function ackKey({ ip, port }: UdpAddress, pushId: number | undefined): string {
  return `${ip} ${port} ${pushId}`;
}

/** Subscribers that poll over HTTP and listen on a UDP port in between, as the 1.x SDKs do. */
export class UdpPushes {
  readonly watch: Watch<string, Lease>;
  readonly counts = { acked: 0, failed: 0, "too-large": 0, "not-subscribed": 0 };
  /** The least recently renewed first. */
  private readonly leases = new Map<string, UdpInterest>();
  private readonly unacked = new Map<string, (acked: boolean) => void>();
  private readonly socket: UdpSocket;
  private leasesBytes = 0;
  private sweep: Timer | undefined;
  private lastPushId: number;

  constructor(
    private readonly world: Surroundings,
    private readonly settings: UdpPushSettings,
    private readonly hostLists: HostLists,
    topicWatched: (service: ServiceKey, watched: boolean) => void,
  ) {
    this.lastPushId = world.clock.wallMs();
    this.socket = new UdpSocket(settings.host, world.log, (packet, from) =>
      this.unacked.get(ackKey(from, decodeUdpAck(packet)))?.(true),
    );
    this.watch = new Watch(world.clock, {
      deliver: (service, interests): void => {
        for (const [clusters, alike] of byClusters(interests)) void this.push(service, clusters, alike);
      },
      retryDelayMs: ({ failures }) => (failures % ATTEMPTS === 0 ? undefined : 0),
      topicWatched,
    });
  }

  renew(subscriber: UdpSubscriber): void {
    const { clock } = this.world;
    const watcher = `${subscriber.ip} ${subscriber.port} ${subscriber.clusters}`;
    const key = `${watcher} ${subscriber.service}`;
    const interest = this.leases.get(key) ?? this.subscribe(watcher, subscriber);
    if (!interest) return;
    interest.detail.user = subscriber.user;
    interest.detail.renewedAtMs = clock.monotonicMs();
    this.leases.delete(key);
    this.leases.set(key, interest);
    this.sweepLater();
  }

  all(): Iterable<UdpInterest> {
    return this.leases.values();
  }

  /** The first push covers a change that fell between the poll's answer and this subscription. */
  private subscribe(watcher: string, subscriber: UdpSubscriber): UdpInterest | undefined {
    if (this.leasesBytes + bytesOf(subscriber) > LEASES_BYTES) {
      this.counts["not-subscribed"]++;
      return undefined;
    }
    this.leasesBytes += bytesOf(subscriber);
    // Its texts may be slices of a request, and would keep all of that in memory.
    const lease = { ...structuredClone(subscriber), renewedAtMs: 0, ackedRevision: undefined };
    return this.watch.add(watcher, lease.service, lease, this.settings.firstPushDelayMs);
  }

  revoke(user: string): void {
    for (const [key, interest] of this.leases) if (interest.detail.user === user) this.end(key, interest);
  }

  private end(key: string, { watcher, topic, detail }: UdpInterest): void {
    this.leases.delete(key);
    this.leasesBytes -= bytesOf(detail);
    this.watch.remove(watcher, topic);
  }

  private sweepLater(): void {
    const { clock } = this.world;
    const { udpSubscriptionMs } = this.settings;
    this.sweep ??= clock.after(udpSubscriptionMs / SWEEPS_PER_LEASE, () => {
      this.sweep = undefined;
      for (const [key, interest] of this.leases) {
        if (clock.monotonicMs() - interest.detail.renewedAtMs < udpSubscriptionMs) break;
        this.end(key, interest);
      }
      if (this.leases.size > 0) this.sweepLater();
    });
  }

  private async push(service: ServiceKey, clusters: string, interests: UdpInterest[]): Promise<void> {
    const selection = { clusters, healthyOnly: false };
    const info = await this.hostLists.get(parseServiceKey(service), selection, "subscription");
    const { revision } = info.list;
    const isDue = ({ phase, detail }: UdpInterest): boolean =>
      phase !== "ended" && detail.ackedRevision !== revision;
    const pushId = ++this.lastPushId;
    const packet = interests.some(isDue) ? await encodeUdpPush(pushId, info) : undefined;
    for (const interest of interests) {
      if (!isDue(interest)) {
        this.watch.settle(interest, true);
      } else if (packet && packet.length <= packetLimitOf(interest.detail.agent)) {
        this.send(interest, packet, pushId, revision);
      } else {
        this.counts["too-large"]++;
        this.watch.settle(interest, true);
      }
    }
  }

  private send(interest: UdpInterest, packet: Buffer, pushId: number, revision: number): void {
    const key = ackKey(interest.detail, pushId);
    const settle = (acked: boolean): void => {
      timer.cancel();
      this.unacked.delete(key);
      this.counts[acked ? "acked" : "failed"]++;
      interest.detail.ackedRevision = acked ? revision : undefined;
      this.watch.settle(interest, acked);
    };
    const timer = this.world.clock.after(this.settings.udpAckTimeoutMs, () => settle(false));
    this.unacked.set(key, settle);
    this.socket.send(packet, interest.detail);
  }
}

/** Subscribers that want the same clusters share one encoded push. */
export function byClusters<Alike extends { detail: { clusters: string } }>(
  interests: Alike[],
): Map<string, Alike[]> {
  const groups = new Map<string, Alike[]>();
  for (const interest of interests) {
    const alike = groups.get(interest.detail.clusters);
    if (alike) alike.push(interest);
    else groups.set(interest.detail.clusters, [interest]);
  }
  return groups;
}

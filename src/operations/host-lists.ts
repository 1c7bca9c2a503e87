import { LRUCache } from "lru-cache";
import type { HybridClock } from "../base/hybrid-clock.js";
import {
  ALL_HOSTS,
  type HostList,
  type Selection,
  type ServiceKey,
  type ServiceName,
  selectionKey,
  serviceKey,
} from "../model/service.js";
import { ChangeStamps } from "../runtime/change-stamps.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { NamingProtocol } from "../runtime/protocols/naming.js";
import type { ServiceInfo } from "../wire/hosts.js";

const CACHE_BYTES = 64 * 1024 * 1024;
const COPY_OVERHEAD_BYTES = 600;

interface Copy {
  readonly slot: number;
  /** The service's change stamp from before the list was fetched. */
  stamp: number;
  list: HostList;
  lastRefTime: number;
  /** The revision that a subscriber was last sent. */
  deliveredRevision: number | undefined;
}

interface Fetch {
  readonly stamp: number;
  readonly copy: Promise<Copy>;
  /** Shared by all who asked after a change that this fetch may have missed. */
  next: Promise<Copy> | undefined;
}

export type StampedInfo = ServiceInfo & { list: HostList };

/**
 * This acceptor's copies of host lists. A copy is served without a message while the service's
 * change stamp has not moved, so an answer always reflects every change already acknowledged.
 */
export class HostLists {
  private readonly copies = new LRUCache<string, Copy>({
    maxSize: CACHE_BYTES,
    sizeCalculation: (copy, key): number => copy.list.hosts.length + key.length + COPY_OVERHEAD_BYTES,
  });
  /** One at a time for each list, so that lists never go backwards and churn cannot flood the naming actor. */
  private readonly fetches = new Map<string, Fetch>();

  constructor(
    private readonly naming: Mailbox<NamingProtocol>,
    private readonly stamps: ChangeStamps,
    private readonly clock: HybridClock,
  ) {}

  get(
    service: ServiceName,
    selection: Selection,
    purpose: "query" | "subscription",
  ): StampedInfo | Promise<StampedInfo> {
    const key = serviceKey(service);
    const cacheKey = selectionKey(key, selection);
    const stamped = (copy: Copy): StampedInfo => ({
      name: service.name,
      groupName: service.group,
      clusters: selection.clusters,
      lastRefTime: this.refTime(copy, purpose),
      list: copy.list,
    });
    const copy = this.copies.get(cacheKey);
    if (copy && copy.stamp === this.stamps.read(copy.slot)) return stamped(copy);
    return this.refresh(cacheKey, key, selection).then(stamped);
  }

  /** Brings a copy up to date unasked. Not during a fetch, whose older answer may still be waiting to be stored. */
  offer(service: ServiceKey, list: HostList, stamp: number): void {
    const cacheKey = selectionKey(service, ALL_HOSTS);
    const held = this.copies.get(cacheKey);
    if (held && !this.fetches.has(cacheKey)) this.copies.set(cacheKey, { ...held, stamp, list });
  }

  /**
   * The Go and Python SDKs discard a list whose time is not past that of the one they hold. Time
   * steps ahead of the clock only for a changed list, so no rate of requests can make it run away.
   */
  private refTime(copy: Copy, purpose: "query" | "subscription"): number {
    const isNews = purpose === "subscription" && copy.deliveredRevision !== copy.list.revision;
    if (isNews) copy.deliveredRevision = copy.list.revision;
    copy.lastRefTime = Math.max(this.clock.nowMs(), copy.lastRefTime + Number(isNews));
    return copy.lastRefTime;
  }

  private refresh(cacheKey: string, service: ServiceKey, selection: Selection): Promise<Copy> {
    const slot = ChangeStamps.slotOf(service);
    const stamp = this.stamps.read(slot);
    const running = this.fetches.get(cacheKey);
    if (running) {
      if (running.stamp === stamp) return running.copy;
      running.next ??= running.copy.then(() => this.refresh(cacheKey, service, selection));
      return running.next;
    }
    const held = this.copies.get(cacheKey);
    const copy = this.naming
      .ask("hosts", { service, selection, heldRevision: held?.list.revision })
      .then((list) => {
        const fresh: Copy = {
          slot,
          stamp,
          list: list ?? (held as Copy).list,
          lastRefTime: held?.lastRefTime ?? 0,
          deliveredRevision: held?.deliveredRevision,
        };
        this.copies.set(cacheKey, fresh);
        return fresh;
      })
      // Only now, or a fetch begun in between would take its time from the copy before this one.
      .finally(() => this.fetches.delete(cacheKey));
    this.fetches.set(cacheKey, { stamp, copy, next: undefined });
    return copy;
  }
}

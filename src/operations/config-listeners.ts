import { getHeapStatistics } from "node:v8";
import { Chores } from "../base/chores.js";
import { ServerError } from "../base/errors.js";
import { slicesOf } from "../base/slices.js";
import {
  type Audience,
  type ConfigKey,
  type ConfigListening,
  type ConfigName,
  configKey,
  configName,
  type ServedVersion,
  servedVersion,
} from "../model/config.js";
import { canonicalNamespace } from "../model/namespace.js";
import { CONFIG, configListenersAddress, type ListenerFilter } from "../runtime/protocols/config.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { type Interest, Watch } from "../watch/watch.js";
import { encodePush, type Push } from "../wire/push.js";
import type { Connection } from "./caller.js";
import type { ConfigCopies } from "./config-copies.js";

const ACK_TIMEOUT_MS = 3000;
const RETRY_MS = 1000;
/** The Go SDK never acks a notice for a key that it has dropped, so the connection is not closed over it. */
const MAX_ATTEMPTS = 50;
/**
 * These SDKs forget a notice that they have acked, and catch up only after minutes: Go if it is handling the
 * reply to a listen just then, Python if it is fetching the change before. Both listen again after each
 * notice that they act on, which ends the retries.
 */
const MAY_FORGET_NOTICES = /^Nacos-(Go|Python)-/;
/** A listen takes up to about a kilobyte, so they can fill half of this thread's heap. */
const MAX_LISTENS_PER_ACCEPTOR = getHeapStatistics().heap_size_limit / 2048;
const MAX_LISTED = 20_000;

/** A config as one client names it: its namespace is in the client's own spelling. */
export interface Listen extends ConfigName {
  /** Of what the client holds; "" for a config that it knows to be absent. */
  md5: string;
}

/** An HTTP request that is held until one of its configs changes. */
export interface LongPoll {
  wake(changed: ConfigName[]): void;
}

type Listener = Connection | LongPoll;

interface Listening {
  readonly audience: Audience;
  readonly md5: string;
  /** The client has been told of a change since it gave its MD5, and may hold anything by now. */
  told: boolean;
}

function isCurrent({ audience, md5 }: Listening, versions: ServedVersion[]): boolean {
  return (servedVersion(versions, audience)?.md5 ?? "") === md5;
}

function canonicalKey({ namespace, group, dataId }: ConfigName): ConfigKey {
  return configKey({ namespace: canonicalNamespace(namespace), group, dataId });
}

/**
 * Who listens to which config on this acceptor, and the telling of changes to them. A topic is a
 * config's key in one spelling, as a client looks a notice up by the names that it sent.
 */
export class ConfigListeners {
  readonly watch: Watch<Listener, Listening>;
  readonly notices = { acked: 0, failed: 0 };
  private readonly topicsByKey = new Map<ConfigKey, string[]>();

  constructor(
    { clock, office }: Surroundings,
    acceptor: number,
    private readonly copies: ConfigCopies,
    private readonly maxListens = MAX_LISTENS_PER_ACCEPTOR,
  ) {
    this.watch = new Watch(clock, {
      deliver: (topic, interests): void => void this.deliver(configName(topic), interests),
      retryDelayMs: ({ failures }): number | undefined => (failures < MAX_ATTEMPTS ? RETRY_MS : undefined),
      topicWatched: (topic, watched): void => this.index(topic, watched),
    });
    const changed = (key: ConfigKey): void => {
      for (const topic of this.topicsByKey.get(key) ?? []) this.watch.changed(topic);
    };
    const chores = new Chores(clock);
    office.host(configListenersAddress(acceptor), {
      changed: (keys): void => keys.forEach(changed),
      replaced: (): void => chores.add([...this.topicsByKey.keys()], changed),
      list: (filter, reply): void => reply.ok(this.list(filter)),
    });
    office.mailbox(CONFIG).tell("attach", configListenersAddress(acceptor));
  }

  /**
   * Gives those of the configs that differ from what the client holds. Each is recorded before it
   * is compared, so that no change can fall between the two.
   */
  async add(listener: Listener, listens: Listen[], audience: Audience): Promise<ConfigName[]> {
    // An SDK answers a notice by listening again, so refusing what it has would keep changes from it.
    if (this.watch.size >= this.maxListens && !this.hasAll(listener, listens)) {
      throw new ServerError("overloaded", "this node has as many config listeners as it can hold");
    }
    const recorded = listens.map(({ namespace, group, dataId, md5 }) => {
      const name = { namespace, group, dataId };
      const listening = { audience, md5, told: false };
      this.watch.add(listener, configKey(name), listening);
      return { name, listening };
    });
    const differing: ConfigName[] = [];
    for await (const slice of slicesOf(recorded)) {
      const fetched = slice.map(({ name }) => this.copies.versions(canonicalKey(name)));
      for (const [at, { name, listening }] of slice.entries()) {
        if (isCurrent(listening, await (fetched[at] as (typeof fetched)[0]))) continue;
        listening.told = true;
        differing.push(name);
      }
    }
    return differing;
  }

  remove(listener: Listener, name: ConfigName): void {
    this.watch.remove(listener, configKey(name));
  }

  private hasAll(listener: Listener, listens: Listen[]): boolean {
    return this.watch.countWith(listener, listens.map(configKey)) === this.watch.countWith(listener, []);
  }

  private index(topic: string, watched: boolean): void {
    const key = canonicalKey(configName(topic));
    const others = this.topicsByKey.get(key)?.filter((other) => other !== topic) ?? [];
    if (watched || others.length > 0) this.topicsByKey.set(key, watched ? [...others, topic] : others);
    else this.topicsByKey.delete(key);
  }

  /** A client whose own version is unchanged, as when a gray version is published to others, is left quiet. */
  private async deliver(name: ConfigName, interests: Interest<Listener, Listening>[]): Promise<void> {
    const versions = await this.copies.versions(canonicalKey(name));
    const { namespace: tenant, group, dataId } = name;
    let push: Push | undefined;
    for await (const slice of slicesOf(interests)) {
      for (const interest of slice) {
        const { watcher, detail } = interest;
        detail.told ||= !isCurrent(detail, versions);
        if (interest.phase === "ended" || !detail.told) {
          this.watch.settle(interest, true);
        } else if ("wake" in watcher) {
          watcher.wake([name]);
        } else {
          push ??= encodePush("ConfigChangeNotifyRequest", "config", { dataId, group, tenant });
          watcher.push(push, ACK_TIMEOUT_MS, (acked) => {
            this.notices[acked ? "acked" : "failed"]++;
            this.watch.settle(interest, acked && !MAY_FORGET_NOTICES.test(watcher.clientVersion));
          });
        }
      }
    }
  }

  private list(filter: ListenerFilter): ConfigListening[] {
    const namespace = "ip" in filter && filter.namespace;
    const found: ConfigListening[] = [];
    for (const { topic, watcher, detail } of "key" in filter
      ? this.listensTo(filter.key)
      : this.listensFrom(filter.ip)) {
      const name = configName(canonicalKey(configName(topic)));
      if (namespace && namespace !== name.namespace) continue;
      const connectionId = "id" in watcher ? watcher.id : undefined;
      if (found.push({ ...name, connectionId, ip: detail.audience.ip, md5: detail.md5 }) === MAX_LISTED)
        break;
    }
    return found;
  }

  private *listensTo(key: ConfigKey): Generator<Interest<Listener, Listening>> {
    for (const topic of this.topicsByKey.get(key) ?? []) yield* this.watch.ofTopic(topic);
  }

  private *listensFrom(ip: string): Generator<Interest<Listener, Listening>> {
    for (const watcher of this.watch.watchers()) {
      for (const interest of this.watch.ofWatcher(watcher)) {
        // A listener has one address.
        if (interest.detail.audience.ip !== ip) break;
        yield interest;
      }
    }
  }
}

import { type Context, joinKey, type Key, serviceFields } from "./context.js";
import { isOutage } from "./errors.js";
import {
  changeBetween,
  type Instance,
  type InstanceChange,
  instanceOf,
  type Selection,
  select,
  storedInstances,
} from "./instances.js";
import type { Errand } from "./link.js";
import { fileName } from "./local-files.js";
import type { Watcher } from "./options.js";
import { Redo } from "./redo.js";
import { repeat, Turns, tell } from "./waiting.js";

export type ServiceListener = (change: InstanceChange) => unknown;

export interface ServiceInfo {
  name: string;
  groupName: string;
  lastRefTime: number;
  hosts?: Instance[];
}

interface Subscriber {
  listener: ServiceListener;
  selection: Selection;
  told: readonly Instance[] | undefined;
}

interface Service {
  readonly key: Key;
  readonly subscribers: Set<Subscriber>;
  /** Settles when the first attempt to subscribe is over. */
  started?: Promise<void>;
  /** From a server, or else from the disk cache. */
  instances?: readonly Instance[];
  /** An operator's, while the failover switch is on. */
  override?: readonly Instance[] | undefined;
  /** Of the newest list on this connection. Nodes' clocks differ, so it means nothing on the next. */
  lastRefTime?: number | undefined;
  /** A server may hold a subscription, which has to be cancelled. */
  hasStarted: boolean;
  /** Calls under way that need it. */
  holds: number;
  /** It has been read without a listener, so it is followed until the client closes. */
  isPinned: boolean;
  /** Why there is no list. */
  failure?: Error;
}

/** A "doubtful" reply took so long that it may be from the connection before this one. */
type Source = "push" | "reply" | "doubtful";

interface Answer {
  info: ServiceInfo;
  source: Source;
}

const cachePath = (key: Key): string => `services/${fileName(key)}.json`;

function isOn(text: string): boolean {
  const word = text.trim();
  if (!/^(1|on|true|0|off|false)$/i.test(word)) throw new Error("a switch must say on or off");
  return /^(1|on|true)$/i.test(word);
}

/** The lists of the services that this client follows, from failover files, a server or the disk cache. */
export class ServiceLists {
  readonly #services = new Map<Key, Service>();
  /** A subscription and its cancellation must not overtake one another. */
  readonly #turns = new Turns();
  readonly #redo: Redo;
  #reconnects = 0;

  constructor(private readonly context: Context) {
    const { link, pollMs, refreshMs } = context;
    link.on("connect", (isFirst) => {
      if (!isFirst) this.#reconnects++;
      for (const service of this.#services.values()) service.lastRefTime = undefined;
    });
    link.on("push", ({ type, body }) => {
      if (type !== "NotifySubscriberRequest") return;
      try {
        const info = body.serviceInfo as ServiceInfo;
        this.#take(joinKey(info.groupName, info.name), info, "push");
      } catch (error) {
        link.settings.warn("ignored a malformed push", error);
      }
    });
    this.#redo = new Redo(
      link,
      "subscribe to",
      () => this.#services.keys(),
      (key) => this.#agree(key),
    );
    if (pollMs > 0) repeat(pollMs, link.settings.closing, () => this.#poll());
    repeat(refreshMs, link.settings.closing, () => this.#readOverrides([...this.#services.values()]));
  }

  /** Follows the service from now on. Throws if nothing at all is known of it. */
  async read(key: Key): Promise<readonly Instance[]> {
    return this.#using(key, (service) => {
      service.isPinned = true;
      const instances = service.override ?? service.instances;
      if (!instances) throw service.failure;
      return instances;
    });
  }

  subscribe(
    key: Key,
    listener: ServiceListener,
    selection: Selection,
    signal?: AbortSignal,
  ): Promise<Watcher> {
    return this.#using(key, (service) => {
      signal?.throwIfAborted();
      const subscriber = { listener, selection, told: undefined };
      service.subscribers.add(subscriber);
      this.#tell(service, subscriber);
      return {
        close: (): void => {
          if (service.subscribers.delete(subscriber)) this.#dropIfUnused(service);
        },
      };
    });
  }

  /** Asks a server, unless an operator's list overrides it. */
  async query(key: Key, errand: Errand): Promise<readonly Instance[]> {
    const override = (await this.#isSwitchedOn()) ? await this.#override(key) : undefined;
    return override ?? ((await this.#query(key, errand)).info.hosts ?? []).map(instanceOf);
  }

  async #using<Value>(key: Key, use: (service: Service) => Value): Promise<Value> {
    const service = this.#services.get(key) ?? {
      key,
      subscribers: new Set(),
      hasStarted: false,
      holds: 0,
      isPinned: false,
    };
    this.#services.set(key, service);
    service.holds++;
    try {
      service.started ??= this.#start(service);
      await service.started;
      return use(service);
    } finally {
      service.holds--;
      this.#dropIfUnused(service);
    }
  }

  async #start(service: Service): Promise<void> {
    const { key } = service;
    const [cached] = await Promise.all([
      this.context.files.read(cachePath(key), (text) => {
        const stored = JSON.parse(text);
        // On a file system that ignores case, two names can share a file.
        return stored?.key === key ? storedInstances(stored) : undefined;
      }),
      this.#readOverrides([service]),
    ]);
    service.instances ??= cached;
    try {
      await this.#agree(key, { impatient: Boolean(service.override ?? service.instances) });
    } catch (error) {
      if (!isOutage(error) && !service.override) throw error;
      this.#redo.mark(key);
    }
    service.hasStarted = true;
  }

  #dropIfUnused(service: Service): void {
    if (service.holds > 0 || service.isPinned || service.subscribers.size > 0) return;
    this.#services.delete(service.key);
    if (service.hasStarted) this.#redo.mark(service.key);
  }

  /** Subscribes or cancels, whichever is now wanted. Clusters are picked out here, so all are asked for. */
  #agree(key: Key, errand: Errand = {}): Promise<void> {
    const { link } = this.context;
    const deadlineMs = link.deadline();
    return this.#turns.take(key, async () => {
      const service = this.#services.get(key);
      const fields = { subscribe: service !== undefined, clusters: "" };
      try {
        const { info, source } = await this.#ask("SubscribeServiceRequest", key, fields, {
          ...errand,
          deadlineMs,
        });
        if (service) this.#take(key, info, source);
      } catch (error) {
        if (service) service.failure = error as Error;
        // A cancellation that is refused would be refused for ever.
        if (service || isOutage(error)) throw error;
      }
    });
  }

  #query(key: Key, errand: Errand): Promise<Answer> {
    return this.#ask("ServiceQueryRequest", key, { cluster: "", healthyOnly: false }, errand);
  }

  async #ask(type: string, key: Key, fields: object, errand: Errand): Promise<Answer> {
    const reconnects = this.#reconnects;
    const { serviceInfo } = await this.context.link.request<{ serviceInfo: ServiceInfo }>(
      type,
      { ...serviceFields(this.context, key), ...fields },
      errand,
    );
    return { info: serviceInfo, source: reconnects === this.#reconnects ? "reply" : "doubtful" };
  }

  async #poll(): Promise<void> {
    for (const key of [...this.#services.keys()]) {
      try {
        const { info, source } = await this.#query(key, { impatient: true });
        this.#take(key, info, source);
      } catch (error) {
        if (isOutage(error) || this.context.link.settings.closing.aborted) return;
        this.context.link.settings.warn(`could not poll ${key}`, error);
      }
    }
  }

  #take(key: Key, { lastRefTime, hosts }: ServiceInfo, source: Source): void {
    const service = this.#services.get(key);
    if (!service) return;
    if (service.lastRefTime !== undefined) {
      // Pushes come in order, but a reply can be overtaken by one, or overtake one.
      if (source === "doubtful" || lastRefTime < service.lastRefTime + Number(source === "reply")) return;
    }
    // The time of a node whose clock is ahead would make the next node's lists look old.
    if (source !== "doubtful") service.lastRefTime = lastRefTime;
    if (!hosts?.length && service.instances?.length && this.context.protectFromEmpty) {
      this.context.link.settings.warn(`kept the last list of ${key}, as the server's is empty`);
      return;
    }
    const instances = (hosts ?? []).map(instanceOf);
    service.instances = instances;
    this.context.files.keep(cachePath(key), () => JSON.stringify({ key, hosts: instances }));
    this.#tellAll(service);
  }

  async #isSwitchedOn(): Promise<boolean> {
    return (await this.context.files.read("failover/switch", isOn)) ?? false;
  }

  #override(key: Key): Promise<Instance[] | undefined> {
    return this.context.files.read(`failover/${cachePath(key)}`, (text) => storedInstances(JSON.parse(text)));
  }

  async #readOverrides(services: Service[]): Promise<void> {
    const isSwitchedOn = services.length > 0 && (await this.#isSwitchedOn());
    for (const service of services) {
      if (!isSwitchedOn && !service.override) continue;
      service.override = isSwitchedOn ? await this.#override(service.key) : undefined;
      this.#tellAll(service);
    }
  }

  #tellAll(service: Service): void {
    for (const subscriber of service.subscribers) this.#tell(service, subscriber);
  }

  #tell(service: Service, subscriber: Subscriber): void {
    const { warn, closing } = this.context.link.settings;
    const all = service.override ?? service.instances;
    if (!all || closing.aborted) return;
    const { told } = subscriber;
    subscriber.told = select(all, subscriber.selection);
    const change = changeBetween(told ?? [], subscriber.told);
    if (!told || change.added.length + change.removed.length + change.changed.length > 0) {
      void tell(subscriber.listener, change, warn);
    }
  }
}

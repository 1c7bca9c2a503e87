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
  lastRefTime: number;
  /** Calls under way that need it. */
  holds: number;
  /** It has been read without a listener, so it is followed until the client closes. */
  isPinned: boolean;
  /** Why there is no list. */
  failure?: Error;
}

const cachePath = (key: Key): string => `services/${fileName(key)}.json`;

function isOn(text: string): boolean {
  const word = text.trim();
  if (!/^(1|on|true|0|off|false|)$/i.test(word)) throw new Error("a switch must say on or off");
  return /^(1|on|true)$/i.test(word);
}

/** The lists of the services that this client follows, from failover files, a server or the disk cache. */
export class ServiceLists {
  readonly #services = new Map<Key, Service>();
  /** A subscription and its cancellation must not overtake one another. */
  readonly #turns = new Turns();
  readonly #redo: Redo;

  constructor(private readonly context: Context) {
    const { link, pollMs, refreshMs } = context;
    link.on("connect", () => {
      for (const service of this.#services.values()) service.lastRefTime = 0;
    });
    link.on("push", ({ type, body }) => {
      if (type !== "NotifySubscriberRequest") return;
      try {
        this.#take(body.serviceInfo as ServiceInfo, "push");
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
    return override ?? ((await this.#ask(key, errand)).hosts ?? []).map(instanceOf);
  }

  async #using<Value>(key: Key, use: (service: Service) => Value): Promise<Value> {
    const service = this.#services.get(key) ?? {
      key,
      subscribers: new Set(),
      lastRefTime: 0,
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
      if (!isOutage(error)) throw error;
      service.failure = error;
      this.#redo.mark(key);
    }
  }

  #dropIfUnused(service: Service): void {
    if (service.holds > 0 || service.isPinned || service.subscribers.size > 0) return;
    this.#services.delete(service.key);
    if (service.lastRefTime > 0) this.#redo.mark(service.key);
  }

  /** Subscribes or cancels, whichever is now wanted. Clusters are picked out here, so all are asked for. */
  #agree(key: Key, errand: Errand = {}): Promise<void> {
    const { link } = this.context;
    const deadlineMs = link.deadline();
    return this.#turns.take(key, async () => {
      const subscribe = this.#services.has(key);
      const { serviceInfo } = await link.request<{ serviceInfo: ServiceInfo }>(
        "SubscribeServiceRequest",
        { ...serviceFields(this.context, key), subscribe, clusters: "" },
        { ...errand, deadlineMs },
      );
      if (subscribe) this.#take(serviceInfo, "reply");
    });
  }

  async #ask(key: Key, errand: Errand): Promise<ServiceInfo> {
    const request = { ...serviceFields(this.context, key), cluster: "", healthyOnly: false };
    return (await this.context.link.request("ServiceQueryRequest", request, errand))
      .serviceInfo as ServiceInfo;
  }

  async #poll(): Promise<void> {
    for (const key of [...this.#services.keys()]) {
      try {
        this.#take(await this.#ask(key, { impatient: true }), "reply");
      } catch (error) {
        if (isOutage(error) || this.context.link.settings.closing.aborted) return;
        this.context.link.settings.warn(`could not poll ${key}`, error);
      }
    }
  }

  #take({ groupName, name, lastRefTime, hosts }: ServiceInfo, source: "push" | "reply"): void {
    const key = joinKey(groupName, name);
    const service = this.#services.get(key);
    // Pushes come in order, but a reply can be overtaken by one, or overtake one.
    if (!service || lastRefTime < service.lastRefTime + Number(source === "reply")) return;
    service.lastRefTime = lastRefTime;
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

import { type Context, keyFor, serviceFields } from "./context.js";
import { ClientError } from "./errors.js";
import {
  choiceAmong,
  type Instance,
  type InstanceAddress,
  instanceOf,
  type NewInstance,
  type Selection,
  select,
} from "./instances.js";
import type { CallOptions, Watcher } from "./options.js";
import { type Outcome, Registrations } from "./registrations.js";
import { type ServiceListener, ServiceLists } from "./service-lists.js";
import { abortable, abortableWatcher } from "./waiting.js";

const NAMES_PER_PAGE = 1000;

/** Service discovery. */
export class Naming {
  readonly #context: Context;
  readonly #registrations: Registrations;
  readonly #lists: ServiceLists;

  constructor(context: Context) {
    this.#context = context;
    this.#registrations = new Registrations(context);
    this.#lists = new ServiceLists(context);
  }

  /** Adds to this client's instances of the service, or updates them. They are listed until it closes. */
  async register(
    service: string,
    instances: NewInstance | readonly NewInstance[],
    options: CallOptions = {},
  ): Promise<Outcome> {
    const key = keyFor(this.#context, service, options);
    return abortable(this.#registrations.add(key, [instances].flat()), options.signal);
  }

  /** Without instances, removes all that this client registered in the service. */
  async deregister(
    service: string,
    instances?: InstanceAddress | readonly InstanceAddress[],
    options: CallOptions = {},
  ): Promise<Outcome> {
    const key = keyFor(this.#context, service, options);
    return abortable(this.#registrations.remove(key, instances && [instances].flat()), options.signal);
  }

  /** The instance outlives this client, and the servers check its health. */
  registerPersistent(service: string, instance: NewInstance, options: CallOptions = {}): Promise<void> {
    return this.#writePersistent("registerInstance", service, instance, options);
  }

  deregisterPersistent(service: string, instance: InstanceAddress, options: CallOptions = {}): Promise<void> {
    return this.#writePersistent("deregisterInstance", service, instance, options);
  }

  /** From memory. The first call for a service subscribes to it. */
  async instances(service: string, options: CallOptions & Selection = {}): Promise<Instance[]> {
    const key = keyFor(this.#context, service, options);
    return select(await abortable(this.#lists.read(key), options.signal), options);
  }

  /** One of the healthy `instances`, at random by weight. */
  async choose(service: string, options: CallOptions & Pick<Selection, "clusters"> = {}): Promise<Instance> {
    const key = keyFor(this.#context, service, options);
    const instances = await abortable(this.#lists.read(key), options.signal);
    const chosen = choiceAmong(instances, options.clusters)(Math.random());
    if (!chosen) throw new ClientError("no-instance", `${service} has no healthy instance with any weight`);
    return chosen;
  }

  /** Asks a server each time, and does not subscribe. */
  async query(service: string, options: CallOptions & Selection = {}): Promise<Instance[]> {
    const key = keyFor(this.#context, service, options);
    return select(await this.#lists.query(key, { signal: options.signal }), options);
  }

  /** The listener hears first of the list as it is, before this resolves if any is known, and then of each change. */
  async subscribe(
    service: string,
    listener: ServiceListener,
    options: CallOptions & Selection = {},
  ): Promise<Watcher> {
    const key = keyFor(this.#context, service, options);
    return abortableWatcher(
      this.#lists.subscribe(key, listener, { ...options }, options.signal),
      options.signal,
    );
  }

  /** The names of a group's services. */
  async services({ group = this.#context.group, signal }: CallOptions = {}): Promise<string[]> {
    const { link, namespace } = this.#context;
    const names = new Set<string>();
    for (let pageNo = 1; ; pageNo++) {
      const { count, serviceNames } = await link.request<{ count: number; serviceNames?: string[] }>(
        "ServiceListRequest",
        { namespace, groupName: group, pageNo, pageSize: NAMES_PER_PAGE },
        { signal },
      );
      for (const name of serviceNames ?? []) names.add(name);
      if (!(count > pageNo * NAMES_PER_PAGE)) return [...names].sort();
    }
  }

  async #writePersistent(
    type: string,
    service: string,
    given: NewInstance,
    options: CallOptions,
  ): Promise<void> {
    const key = keyFor(this.#context, service, options);
    const instance = instanceOf({ ...structuredClone(given), ephemeral: false });
    await this.#context.link.request(
      "PersistentInstanceRequest",
      { ...serviceFields(this.#context, key), type, instance },
      { signal: options.signal, once: true },
    );
  }
}

import { type Context, type Key, serviceFields } from "./context.js";
import { isInvalid, isOutage } from "./errors.js";
import { addressOf, type InstanceAddress, instanceOf, type NewInstance } from "./instances.js";
import type { Errand } from "./link.js";
import { Redo } from "./redo.js";
import { Turns } from "./waiting.js";

/** "deferred": no server has confirmed it yet, and the client goes on until one does. */
export type Outcome = "done" | "deferred";

type Slot = ReadonlyMap<string, NewInstance>;

interface Change {
  edit(slot: Map<string, NewInstance>): void;
  resolve(outcome: Outcome): void;
  reject(error: unknown): void;
}

/** The ephemeral instances that this client wants listed. A server holds them only for one connection. */
export class Registrations {
  readonly #slots = new Map<Key, Slot>();
  /** The last of each slot that a server took. */
  readonly #confirmed = new Map<Key, Slot>();
  /** Changes that wait for their turn share a request, or a thousand calls would each send the whole slot. */
  readonly #waiting = new Map<Key, Change[]>();
  /** Each request replaces a service's whole slot, so two must not overtake one another. */
  readonly #turns = new Turns();
  readonly #redo: Redo;

  constructor(private readonly context: Context) {
    this.#redo = new Redo(
      context.link,
      "register in",
      () => this.#slots.keys(),
      (key) => this.#turns.take(key, () => this.#resend(key)),
    );
  }

  add(key: Key, instances: readonly NewInstance[]): Promise<Outcome> {
    const copies = structuredClone(instances).map(instanceOf);
    return this.#change(key, (slot) => {
      for (const instance of copies) slot.set(addressOf(instance), instance);
    });
  }

  /** Without addresses, removes all. */
  remove(key: Key, addresses: readonly InstanceAddress[] | undefined): Promise<Outcome> {
    const named = addresses?.map(addressOf);
    return this.#change(key, (slot) => {
      for (const address of named ?? slot.keys()) slot.delete(address);
    });
  }

  #change(key: Key, edit: Change["edit"]): Promise<Outcome> {
    if (!this.#waiting.has(key)) {
      const changes: Change[] = [];
      const deadlineMs = this.context.link.deadline();
      this.#waiting.set(key, changes);
      void this.#turns.take(key, () => {
        this.#waiting.delete(key);
        return this.#settle(key, changes, deadlineMs);
      });
    }
    return new Promise((resolve, reject) => this.#waiting.get(key)?.push({ edit, resolve, reject }));
  }

  /** An invalid change refuses the whole request, and is found by halving. */
  async #settle(key: Key, changes: Change[], deadlineMs: number): Promise<void> {
    try {
      const outcome = await this.#apply(key, changes, deadlineMs);
      for (const { resolve } of changes) resolve(outcome);
    } catch (error) {
      if (changes.length > 1 && isInvalid(error)) {
        const half = changes.length >> 1;
        await this.#settle(key, changes.slice(0, half), deadlineMs);
        await this.#settle(key, changes.slice(half), deadlineMs);
      } else {
        for (const { reject } of changes) reject(error);
      }
    }
  }

  async #apply(key: Key, changes: Change[], deadlineMs: number): Promise<Outcome> {
    const before = this.#slots.get(key);
    const slot = new Map(before);
    for (const { edit } of changes) edit(slot);
    if (!before && slot.size === 0) return "done";
    // Stored before sending, so that a connection which opens meanwhile redoes it too.
    this.#slots.set(key, slot);
    try {
      await this.#write(key, slot, before, { deadlineMs, impatient: true });
      this.#confirm(key, slot);
      return "done";
    } catch (error) {
      if (isOutage(error)) {
        this.#redo.mark(key);
        return "deferred";
      }
      if (before) this.#slots.set(key, before);
      else this.#slots.delete(key);
      throw error;
    }
  }

  async #resend(key: Key): Promise<void> {
    const slot = this.#slots.get(key);
    if (!slot) return;
    try {
      await this.#write(key, slot, undefined, {});
      this.#confirm(key, slot);
    } catch (error) {
      if (!isInvalid(error) || !(await this.#weed(key, slot))) throw error;
    }
  }

  /**
   * One invalid instance among the deferred would keep all the others unlisted for good. So the deferred
   * ones are taken out, and added again as if a server had been there. Returns whether there were any.
   */
  async #weed(key: Key, slot: Slot): Promise<boolean> {
    const { link } = this.context;
    const confirmed = this.#confirmed.get(key);
    const deferred = [...slot].filter(([address, instance]) => confirmed?.get(address) !== instance);
    if (deferred.length === 0) return false;
    const kept = new Map([...(confirmed ?? [])].filter(([address]) => slot.has(address)));
    this.#slots.set(key, kept);
    const changes = deferred.map(
      ([address, instance]): Change => ({
        edit: (edited) => void edited.set(address, instance),
        resolve: () => {},
        reject: (error) => {
          if (isInvalid(error)) link.settings.warn(`gave up registering ${address} in ${key}`, error);
          else this.#slots.set(key, new Map(this.#slots.get(key)).set(address, instance));
        },
      }),
    );
    await this.#settle(key, changes, link.deadline());
    this.#redo.mark(key);
    return true;
  }

  #confirm(key: Key, slot: Slot): void {
    for (const slots of [this.#slots, this.#confirmed]) {
      if (slot.size > 0) slots.set(key, slot);
      else slots.delete(key);
    }
  }

  #write(key: Key, slot: Slot, before: Slot | undefined, errand: Errand): Promise<unknown> {
    const { link } = this.context;
    const service = serviceFields(this.context, key);
    const instances = [...slot.values()];
    if (instances.length === 1) {
      return link.request(
        "InstanceRequest",
        { ...service, type: "registerInstance", instance: instances[0] },
        errand,
      );
    }
    const [gone] = before?.values() ?? [];
    if (instances.length === 0 && gone) {
      return link.request(
        "InstanceRequest",
        { ...service, type: "deregisterInstance", instance: gone },
        errand,
      );
    }
    return link.request(
      "BatchInstanceRequest",
      { ...service, type: "batchRegisterInstance", instances },
      errand,
    );
  }
}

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

function edited(before: Slot | undefined, changes: Change[]): Slot {
  const slot = new Map(before);
  for (const { edit } of changes) edit(slot);
  return slot;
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

  /**
   * One invalid instance refuses a whole request, and is found by halving. That stops at any other failure,
   * so a change is blamed only when all else in its request has been confirmed.
   */
  async #settle(key: Key, changes: Change[], deadlineMs: number): Promise<void> {
    const parts = [changes];
    for (let part = parts.shift(); part; part = parts.shift()) {
      try {
        const outcome = await this.#apply(key, part, deadlineMs);
        const unsent = outcome === "deferred" ? parts.splice(0).flat() : [];
        if (unsent.length > 0) this.#slots.set(key, edited(this.#slots.get(key), unsent));
        for (const { resolve } of [...part, ...unsent]) resolve(outcome);
      } catch (error) {
        const suspects = isInvalid(error)
          ? [...this.#takeDeferred(key), ...part]
          : [...part, ...parts.splice(0).flat()];
        const half = isInvalid(error) ? suspects.length >> 1 : 0;
        if (half > 0) parts.unshift(suspects.slice(0, half), suspects.slice(half));
        else for (const { reject } of suspects) reject(error);
      }
    }
  }

  async #apply(key: Key, changes: Change[], deadlineMs: number): Promise<Outcome> {
    const before = this.#slots.get(key);
    const slot = edited(before, changes);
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
      const deferred = isInvalid(error) ? this.#takeDeferred(key) : [];
      if (deferred.length === 0) throw error;
      await this.#settle(key, deferred, this.context.link.deadline());
      this.#redo.mark(key);
    }
  }

  /**
   * Takes the instances that no server has confirmed out of the slot, as changes to be made again.
   * An invalid one among them would otherwise keep all the others unlisted for good.
   */
  #takeDeferred(key: Key): Change[] {
    const slot: Slot = this.#slots.get(key) ?? new Map();
    const confirmed: Slot = this.#confirmed.get(key) ?? new Map();
    const deferred = [...slot].filter(([address, instance]) => confirmed.get(address) !== instance);
    if (deferred.length > 0)
      this.#slots.set(key, new Map([...confirmed].filter(([address]) => slot.has(address))));
    return deferred.map(([address, instance]) => {
      const change: Change = {
        edit: (next) => void next.set(address, instance),
        resolve: () => {},
        reject: (error) => {
          if (isInvalid(error))
            this.context.link.settings.warn(`gave up registering ${address} in ${key}`, error);
          else this.#slots.set(key, edited(this.#slots.get(key), [change]));
        },
      };
      return change;
    });
  }

  #confirm(key: Key, slot: Slot): void {
    for (const slots of [this.#slots, this.#confirmed]) {
      if (slot.size > 0) slots.set(key, slot);
      else slots.delete(key);
    }
  }

  #write(key: Key, slot: Slot, before: Slot | undefined, errand: Errand): Promise<unknown> {
    const send = (request: string, fields: object): Promise<unknown> =>
      this.context.link.request(request, { ...serviceFields(this.context, key), ...fields }, errand);
    const instances = [...slot.values()];
    if (instances.length === 1)
      return send("InstanceRequest", { type: "registerInstance", instance: instances[0] });
    const [gone] = before?.values() ?? [];
    if (instances.length === 0 && gone)
      return send("InstanceRequest", { type: "deregisterInstance", instance: gone });
    return send("BatchInstanceRequest", { type: "batchRegisterInstance", instances });
  }
}

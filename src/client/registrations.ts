import { type Context, type Key, serviceFields } from "./context.js";
import { isOutage } from "./errors.js";
import { addressOf, type InstanceAddress, instanceOf, type NewInstance } from "./instances.js";
import type { Errand } from "./link.js";
import { Redo } from "./redo.js";
import { Turns } from "./waiting.js";

/** "deferred": no server has confirmed it yet, and the client goes on until one does. */
export type Outcome = "done" | "deferred";

type Slot = ReadonlyMap<string, NewInstance>;

/** The ephemeral instances that this client wants listed. A server holds them only for one connection. */
export class Registrations {
  readonly #slots = new Map<Key, Slot>();
  /** Each request replaces a service's whole slot, so two must not overtake one another. */
  readonly #turns = new Turns();
  readonly #redo: Redo;

  constructor(private readonly context: Context) {
    this.#redo = new Redo(
      context.link,
      "register in",
      () => this.#slots.keys(),
      (key) => this.#turns.take(key, () => this.#send(key)),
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

  #change(key: Key, edit: (slot: Map<string, NewInstance>) => void): Promise<Outcome> {
    const deadlineMs = this.context.link.deadline();
    return this.#turns.take(key, async () => {
      const before = this.#slots.get(key);
      const slot = new Map(before);
      edit(slot);
      if (!before && slot.size === 0) return "done";
      // Stored before sending, so that a connection which opens meanwhile redoes it too.
      this.#slots.set(key, slot);
      try {
        await this.#write(key, slot, before, { deadlineMs, impatient: true });
        this.#store(key, slot);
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
    });
  }

  async #send(key: Key): Promise<void> {
    const slot = this.#slots.get(key);
    if (!slot) return;
    await this.#write(key, slot, undefined, {});
    this.#store(key, slot);
  }

  #store(key: Key, slot: Slot): void {
    if (slot.size > 0) this.#slots.set(key, slot);
    else this.#slots.delete(key);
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

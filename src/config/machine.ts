import assert from "node:assert";
import type { Clock } from "../base/clock.js";
import type { Retention } from "../model/config.js";
import type { ConfigCommand, ConfigCommands } from "../model/config-commands.js";
import { CONFIG_TABLES, type ConfigStore, type Row } from "../model/config-store.js";
import type { MachineStore, Restoration, StateMachine } from "../model/state-machine.js";
import { Configs } from "./configs.js";
import { type ConfigChange, History } from "./history.js";
import { Locks } from "./locks.js";
import { Namespaces } from "./namespaces.js";
import { totalsOf } from "./rows.js";
import { type FrozenTables, Tables } from "./tables.js";

export interface ConfigObserver {
  /** Called while an entry is being applied, so it must not read the state back. */
  changed(change: ConfigChange): void;
  /** A snapshot was installed: any config may have changed. */
  replaced(): void;
}

function* rowsOf(frozen: FrozenTables): Generator<Row> {
  for (const table of CONFIG_TABLES) {
    for (const key of frozen.keys(table)) {
      const value = frozen.get(table, key);
      assert(value !== undefined, `the store lists a row of "${table}" that it cannot find`);
      yield [table, key, value];
    }
  }
}

/** Configs with their gray versions and history, namespaces and locks. It keeps nothing but its tables. */
export class ConfigMachine implements StateMachine<ConfigCommand, unknown, Row> {
  readonly tables: Tables;
  readonly store: MachineStore;
  private readonly commands: ConfigCommands;

  constructor(
    store: ConfigStore,
    clock: Clock,
    private readonly observer: ConfigObserver,
  ) {
    const tables = new Tables(store, clock);
    const history = new History(tables);
    const namespaces = new Namespaces(tables);
    const locks = new Locks(tables);
    const configs = new Configs(tables, history, namespaces, (change) => observer.changed(change));
    this.tables = tables;
    this.store = tables;
    this.commands = {
      publish: ({ writes, origin }) => configs.publish(writes, origin),
      import: ({ writes, policy, origin }) => configs.import(writes, policy, origin),
      remove({ keys, gray, origin }): undefined {
        for (const key of keys) configs.remove(key, gray, origin);
      },
      promote: (body) => configs.promote(body),
      rollback: (body) => configs.rollback(body),
      setRetention(given): Retention {
        const totals = totalsOf(tables);
        const retention = {
          maxAgeMs: given.maxAgeMs ?? totals.retention.maxAgeMs,
          maxBytes: given.maxBytes ?? totals.retention.maxBytes,
          maxBytesPerConfig: given.maxBytesPerConfig ?? totals.retention.maxBytesPerConfig,
        };
        tables.put("totals", 0, { ...totals, retention });
        return retention;
      },
      expire({ nowMs, lockIds }): undefined {
        history.expire(nowMs);
        for (const lockId of lockIds) locks.forgetIfLapsed(lockId, nowMs);
      },
      createNamespace: ({ id, label }) => namespaces.create(id, label),
      updateNamespace: ({ id, label }) => namespaces.update(id, label),
      removeNamespace: ({ id }) => namespaces.remove(id),
      acquireLock: ({ lockId, nowMs, leaseMs }) => locks.acquire(lockId, nowMs, leaseMs),
      releaseLock: ({ lockId, nowMs }) => locks.release(lockId, nowMs),
    };
  }

  apply([kind, body]: ConfigCommand, index: number): unknown {
    const result = this.commands[kind](body as never);
    this.tables.applied(index);
    return result;
  }

  snapshot(): Iterator<Row> {
    return this.tables.scan(rowsOf);
  }

  restore(index: number): Restoration<Row> {
    const replacement = this.tables.replace(index);
    return {
      ...replacement,
      finish: (): void => {
        replacement.finish();
        this.observer.replaced();
      },
    };
  }
}

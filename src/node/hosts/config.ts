import { join } from "node:path";
import { ConfigActor } from "../../actors/config.js";
import type { ConfigMachine } from "../../config/machine.js";
import { totalsOf } from "../../config/rows.js";
import { gauge } from "../../runtime/metrics.js";
import { LmdbConfigStore } from "../../storage/config-store.js";
import type { HostContext, Hosted } from "./host.js";

export interface HostedConfig extends Hosted {
  machine: ConfigMachine;
}

/** The data directory must be locked first, and the replica stopped before this is. */
export async function hostConfig(context: HostContext): Promise<HostedConfig> {
  const { world, settings, stamps, metrics } = context;
  const store = new LmdbConfigStore(join(settings.dataDir, "configs"));
  const actor = new ConfigActor(world, store, stamps, context.consensus());
  const { tables } = actor.machine;
  gauge(metrics, "muster_configs", "Configs that have a main version", () => totalsOf(tables).configCount);
  gauge(
    metrics,
    "muster_config_history_bytes",
    "Size of the config history",
    () => totalsOf(tables).historyBytes,
  );
  gauge(
    metrics,
    "muster_config_store_backlog_bytes",
    "Applied changes that are only in the log so far",
    () => tables.backlogBytes,
  );
  return {
    machine: actor.machine,
    async stop(): Promise<void> {
      actor.stop();
      await store.close();
    },
  };
}

import { Chores } from "../base/chores.js";
import type { FuzzyKind } from "../model/fuzzy.js";
import type { ChangeStamps } from "../runtime/change-stamps.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import type { Mailbox } from "../runtime/mailbox.js";
import { CONFIG, type ConfigProtocol } from "../runtime/protocols/config.js";
import { NAMING, type NamingProtocol } from "../runtime/protocols/naming.js";
import { acceptorThread } from "../runtime/protocols/thread.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { Access, type AccessSettings } from "./access.js";
import type { ConnectionClosed } from "./caller.js";
import { ConfigCopies } from "./config-copies.js";
import { ConfigListeners } from "./config-listeners.js";
import { FuzzyWatches } from "./fuzzy-watches.js";
import { HostLists } from "./host-lists.js";
import { type LimitSettings, Limits } from "./limits.js";
import { Pulse } from "./pulse.js";
import { type SubscriptionSettings, Subscriptions } from "./subscriptions.js";

export type ServiceSettings = SubscriptionSettings & AccessSettings & LimitSettings;

export interface ServiceWiring {
  settings: ServiceSettings;
  acceptor: number;
  /** Every actor thread of the node. */
  threads: readonly string[];
  stamps: ChangeStamps;
  consensus: ConsensusClient;
}

/** What operations work with. Each acceptor has its own. */
export interface Services extends Surroundings {
  threads: readonly string[];
  consensus: ConsensusClient;
  access: Access;
  limits: Limits;
  naming: Mailbox<NamingProtocol>;
  pulse: Pulse;
  hostLists: HostLists;
  subscriptions: Subscriptions;
  configs: Mailbox<ConfigProtocol>;
  configCopies: ConfigCopies;
  configListeners: ConfigListeners;
  fuzzyWatches: Record<FuzzyKind, FuzzyWatches>;
  connectionClosed: ConnectionClosed;
}

export function createServices(
  world: Surroundings,
  { settings, acceptor, threads, stamps, consensus }: ServiceWiring,
): Services {
  const access = new Access(world, settings, acceptorThread(acceptor), stamps, consensus);
  const naming = world.office.mailbox(NAMING);
  const pulse = new Pulse(world, acceptor);
  const hostLists = new HostLists(naming, stamps, pulse.time);
  const subscriptions = new Subscriptions(world, settings, acceptor, hostLists);
  const configs = world.office.mailbox(CONFIG);
  const configCopies = new ConfigCopies(configs, stamps);
  const configListeners = new ConfigListeners(world, acceptor, configCopies);
  const fuzzyWatches = {
    config: new FuzzyWatches(world, "config", acceptor),
    naming: new FuzzyWatches(world, "naming", acceptor),
  };
  const chores = new Chores(world.clock);
  return {
    ...world,
    threads,
    consensus,
    access,
    limits: new Limits(world.clock, settings),
    naming,
    pulse,
    hostLists,
    subscriptions,
    configs,
    configCopies,
    configListeners,
    fuzzyWatches,
    connectionClosed(connection, closed): void {
      access.connectionClosed(connection);
      // What is still permitted comes back with the client, and must stay listed meanwhile.
      const reason = closed === "access-changed" || closed === "reset" ? "moved" : closed;
      // A gateway may subscribe to tens of thousands of services.
      chores.start(subscriptions.watch.ofWatcher(connection), ({ topic }) =>
        subscriptions.watch.remove(connection, topic),
      );
      for (const { watch } of [configListeners, fuzzyWatches.config, fuzzyWatches.naming]) {
        watch.removeWatcher(connection);
      }
      const isUnresponsive = reason === "not-reading" || reason === "protocol-error";
      naming.tell("disconnect", { clientId: connection.id, reason: isUnresponsive ? "silent" : reason });
    },
  };
}

import type { RemovalReason } from "../../model/client.js";
import type { Instance } from "../../model/instance.js";
import type { HostList, Selection, ServiceKey, ServiceNamePage } from "../../model/service.js";
import type { Address } from "../mailbox.js";
import { acceptorThread } from "./thread.js";

export interface NamingProtocol {
  /** Replaces all that a connection has in a service. No instances deregisters. */
  publish(message: { clientId: string; service: ServiceKey; instances: Instance[] }): void;
  disconnect(message: { clientId: string; reason: RemovalReason }): void;
  /** Answers with nothing if the revision that the asker holds is still current. */
  hosts(message: { service: ServiceKey; selection: Selection; heldRevision?: number }): HostList | undefined;
  serviceNames(message: { namespace: string; group: string; offset: number; limit: number }): ServiceNamePage;
  /** An acceptor has gained its first subscriber to a service, or lost its last. */
  watch(message: { acceptor: number; service: ServiceKey; watched: boolean }): void;
}

export const NAMING: Address<NamingProtocol> = "naming";

/** What the naming actor tells an acceptor. */
export interface SubscriptionsProtocol {
  changed(service: ServiceKey): void;
}

export function subscriptionsAddress(acceptor: number): Address<SubscriptionsProtocol> {
  return `subscriptions@${acceptorThread(acceptor)}`;
}

import type {
  ConfigFilter,
  ConfigItem,
  ConfigKey,
  ConfigListening,
  Page,
  PageRange,
  Retention,
  Revision,
  RevisionWithContents,
  ServedVersion,
} from "../../model/config.js";
import type { Namespace } from "../../model/namespace.js";
import type { Address } from "../mailbox.js";
import { acceptorThread } from "./thread.js";

export type ListenerFilter = { key: ConfigKey } | { ip: string; namespace: string | undefined };

/** Reads of this node's state. To be current, one must follow a read barrier. Writes go to Raft. */
export interface ConfigProtocol {
  /** From now on, that address is told of every config that changes. */
  attach(listeners: Address<ConfigListenersProtocol>): void;
  versions(key: ConfigKey): ServedVersion[];
  /** Undefined once no version or revision uses it. */
  content(contentId: number): Uint8Array | undefined;
  search(message: { filter: ConfigFilter; range: PageRange; countTo?: number | undefined }): Page<ConfigKey>;
  /** May answer for only the first few. */
  describe(message: { configs: (ConfigKey | number)[]; withContent: boolean }): (ConfigItem | undefined)[];
  grays(message: { key: ConfigKey; contentOf: string | undefined }): ConfigItem[];
  history(message: { key: ConfigKey; range: PageRange }): Page<Revision>;
  revision(message: { key: ConfigKey; id: number | undefined }): RevisionWithContents | undefined;
  retention(nothing: undefined): Retention & { usedBytes: number };
  namespace(id: string): Namespace;
  namespaces(nothing: undefined): Namespace[];
  /** Those on every acceptor of this node. */
  listeners(filter: ListenerFilter): ConfigListening[];
}

export const CONFIG: Address<ConfigProtocol> = "config";

/** What the config actor tells and asks an acceptor. */
export interface ConfigListenersProtocol {
  changed(keys: ConfigKey[]): void;
  /** Any config may have changed. */
  replaced(nothing: undefined): void;
  list(filter: ListenerFilter): ConfigListening[];
}

export function configListenersAddress(acceptor: number): Address<ConfigListenersProtocol> {
  return `config-listeners@${acceptorThread(acceptor)}`;
}

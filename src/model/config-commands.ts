import type { ConfigDetails, ConfigKey, ConfigType, GrayRule, Origin, Retention } from "./config.js";
import type { NamespaceLabel } from "./namespace.js";

export interface ConfigWrite {
  key: ConfigKey;
  content: Uint8Array;
  md5: string;
  encryptedDataKey: string;
  /** The type and each detail stay as they were unless given. An empty detail is cleared. */
  type?: ConfigType;
  details: ConfigDetails;
  gray?: GrayRule;
  /** Refuse if the version has other content. As in Nacos, one that does not exist is created. */
  casMd5?: string;
  /** Refuse if the version exists. */
  ifAbsent?: boolean;
}

/** As the MD5 that a rollback or a promotion `replaces`, it says that there must be no such version. */
export const NO_VERSION = "none";

export type ImportPolicy = "abort" | "skip" | "overwrite";

export interface Refusal {
  code: "conflict" | "not-found";
  message: string;
}

/** The entries of the `config` machine: each method's parameter is a command's body, its result the reply. */
export interface ConfigCommands {
  /** All or none. No two writes may name the same config. */
  publish(body: { writes: ConfigWrite[]; origin: Origin }): Refusal | undefined;
  /** Says of each write whether it was made. With "abort", the list ends at the first config that exists. */
  import(body: { writes: ConfigWrite[]; policy: ImportPolicy; origin: Origin }): boolean[];
  /** Removes one gray version of each config or, with none named, all its versions. */
  remove(body: { keys: ConfigKey[]; gray?: string; origin: Origin }): undefined;
  /** If given, `replaces` must be the MD5 of the main version, and `grayMd5` that of the gray one. */
  promote(body: {
    key: ConfigKey;
    gray: string;
    replaces?: string | undefined;
    grayMd5?: string | undefined;
    origin: Origin;
  }): Refusal | undefined;
  /** If given, `replaces` must be the MD5 of the version that the revision is about. */
  rollback(body: {
    key: ConfigKey;
    revisionId: number;
    to: "before" | "after";
    replaces?: string | undefined;
    origin: Origin;
  }): Refusal | undefined;
  setRetention(body: Partial<Retention>): Retention;
  /** Drops a bounded amount of the history that retention no longer keeps, and these locks if they have lapsed. */
  expire(body: { nowMs: number; lockIds: string[] }): undefined;
  createNamespace(body: { id: string; label: NamespaceLabel }): Refusal | undefined;
  updateNamespace(body: { id: string; label: NamespaceLabel }): Refusal | undefined;
  removeNamespace(body: { id: string }): undefined;
  acquireLock(body: { lockId: string; nowMs: number; leaseMs: number }): boolean;
  releaseLock(body: { lockId: string; nowMs: number }): boolean;
}

export type ConfigCommandKind = keyof ConfigCommands;
export type ConfigCommandBody<Kind extends ConfigCommandKind> = Parameters<ConfigCommands[Kind]>[0];
export type ConfigCommandResult<Kind extends ConfigCommandKind> = ReturnType<ConfigCommands[Kind]>;
export type ConfigCommand = {
  [Kind in ConfigCommandKind]: [Kind, ConfigCommandBody<Kind>];
}[ConfigCommandKind];

import type { Instance, InstanceAddress } from "./instance.js";
import type { ServiceKey } from "./service.js";

/* What operators say of services. It is durable, whatever the kind of the instances. */

export interface ServiceSettings {
  readonly protectThreshold: number;
  readonly metadataJson: string;
  /** The kind to show while the service is empty. Its first instance may be of either. */
  readonly ephemeral: boolean;
}

/** JSON of the entries to set, with null for each to remove. The others stay. */
export type MetadataPatch = string;

/** What it leaves unset stays as it is when the edit is applied, so that edits made at once all count. */
export interface SettingsEdit {
  readonly protectThreshold?: number | undefined;
  readonly metadataJson?: string | undefined;
  readonly metadataPatch?: MetadataPatch | undefined;
  readonly ephemeral: boolean;
}

export type HealthChecker =
  | { readonly type: "TCP" | "NONE" }
  | {
      readonly type: "HTTP";
      readonly path: string;
      readonly headers: string;
      readonly expectedResponseCode: number;
    }
  | { readonly type: "MYSQL"; readonly user: string; readonly pwd: string; readonly cmd: string };

/** A MySQL check may leave out its password, to keep the stored one. */
export type CheckerEdit =
  | Exclude<HealthChecker, { type: "MYSQL" }>
  | {
      readonly type: "MYSQL";
      readonly user: string;
      readonly pwd?: string | null | undefined;
      readonly cmd: string;
    };

export interface ClusterSettings {
  readonly name: string;
  readonly checker: HealthChecker;
  readonly checkPort: number;
  readonly useInstancePort: boolean;
  readonly metadataJson: string;
}

export type ClusterEdit = Omit<ClusterSettings, "checker"> & { readonly checker: CheckerEdit };

/** Like a `SettingsEdit`. The checker and its port come together, or not at all. */
export type ClusterChange = Partial<ClusterEdit> & {
  readonly name: string;
  readonly metadataPatch?: MetadataPatch | undefined;
};

export function defaultClusterSettings(name: string): ClusterSettings {
  return { name, checker: { type: "TCP" }, checkPort: 80, useInstancePort: true, metadataJson: "{}" };
}

/** Laid over whatever the provider registers. What it leaves unset shows through. */
export interface Override extends InstanceAddress {
  readonly weight?: number | undefined;
  readonly enabled?: boolean | undefined;
  readonly metadataJson: string;
  /** The log index of its last edit, so that an expiry decided earlier cannot undo that edit. */
  readonly version: number;
}

export interface OverrideEdit {
  weight?: number | undefined;
  enabled?: boolean | undefined;
  metadata?: { mode: "replace" | "merge" | "remove"; json: string } | undefined;
}

export interface HealthChange {
  service: ServiceKey;
  address: InstanceAddress;
  healthy: boolean;
}

export interface OverrideVersion {
  service: ServiceKey;
  address: InstanceAddress;
  version: number;
}

/** Written in the log: add to these, never change one. */
export type NamingCommand =
  | { type: "register"; service: ServiceKey; instance: Instance }
  | { type: "deregister"; service: ServiceKey; ip: string; port: number }
  | { type: "set-health"; changes: HealthChange[] }
  | {
      type: "override";
      service: ServiceKey;
      addresses: InstanceAddress[];
      persistent: boolean;
      edit: OverrideEdit;
    }
  | { type: "expire-overrides"; overrides: OverrideVersion[] }
  | { type: "create-service"; service: ServiceKey; settings: ServiceSettings }
  | { type: "update-service"; service: ServiceKey; settings: SettingsEdit }
  | { type: "delete-service"; service: ServiceKey }
  | { type: "set-cluster"; service: ServiceKey; cluster: ClusterChange };

export type NamingResult =
  "done" | "no-instance" | "service-exists" | "service-not-empty" | "too-large" | "password-needed";

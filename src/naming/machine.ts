import { LIMITS } from "../base/limits.js";
import { addressKey, type Instance, type InstanceAddress, type Metadata } from "../model/instance.js";
import type { ServiceKey } from "../model/service.js";
import type {
  ClusterSettings,
  NamingCommand,
  NamingResult,
  Override,
  OverrideEdit,
  ServiceSettings,
} from "../model/service-settings.js";
import type { Restoration, StateMachine } from "../model/state-machine.js";
import { endpointOf } from "./rivals.js";
import { editedCluster, editedSettings } from "./settings-edits.js";

/** Its values are replaced and never changed, so a snapshot can hold on to them. */
export class DurableService {
  settings: ServiceSettings | undefined;
  readonly clusters = new Map<string, ClusterSettings>();
  /** By `ip:port`: registering in another cluster moves an instance. */
  readonly instances = new Map<string, Instance>();
  readonly overrides = new Map<string, Override>();

  /** An operator's settings keep a service in being while it has no instances. */
  get isConfigured(): boolean {
    return this.settings !== undefined || this.clusters.size > 0;
  }
}

type SnapshotRecord = { service: ServiceKey } & (
  | { settings: ServiceSettings }
  | { cluster: ClusterSettings }
  | { instance: Instance }
  | { override: Override }
);

export interface MachineListener {
  /** With no instance, the one at this `ip:port` has gone. */
  instanceChanged(service: ServiceKey, endpoint: string, instance: Instance | undefined): void;
  /** Its settings, clusters or overrides. */
  serviceChanged(service: ServiceKey): void;
  /** By an operator, who expects it to leave the list at once. */
  serviceDeleted(service: ServiceKey): void;
}

/** Room for a full set of metadata and its JSON punctuation, so that repeated merges cannot grow without end. */
const OVERRIDE_JSON_CHARACTERS = 2 * LIMITS.metadataCharacters;

function editedMetadata(json: string, edit: OverrideEdit["metadata"]): string {
  if (!edit || edit.mode === "replace") return edit?.json ?? json;
  const held = JSON.parse(json) as Metadata;
  const given = JSON.parse(edit.json) as Metadata;
  if (edit.mode === "merge") return JSON.stringify({ ...held, ...given });
  return JSON.stringify(
    Object.fromEntries(Object.entries(held).filter(([key]) => !Object.hasOwn(given, key))),
  );
}

function durableIn(services: Map<ServiceKey, DurableService>, key: ServiceKey): DurableService {
  const service = services.get(key) ?? new DurableService();
  services.set(key, service);
  return service;
}

/** The replicated part of naming: persistent instances, service and cluster settings, and overrides. */
export class NamingMachine implements StateMachine<NamingCommand, NamingResult, SnapshotRecord> {
  services = new Map<ServiceKey, DurableService>();

  constructor(private readonly listener: MachineListener) {}

  apply(command: NamingCommand, index: number): NamingResult {
    switch (command.type) {
      case "register":
        this.put(command.service, endpointOf(command.instance), command.instance);
        return "done";
      case "deregister":
        this.put(command.service, endpointOf(command), undefined);
        return "done";
      case "set-health": {
        let result: NamingResult = "done";
        for (const { service, address, healthy } of command.changes) {
          const instance = this.instanceAt(service, address);
          if (instance) this.put(service, endpointOf(address), { ...instance, healthy });
          else result = "no-instance";
        }
        return result;
      }
      case "override": {
        const { service, persistent } = command;
        const addresses = command.addresses.filter(
          (address) => !persistent || this.instanceAt(service, address),
        );
        return addresses.length === 0
          ? "no-instance"
          : this.override(service, addresses, command.edit, index);
      }
      case "expire-overrides":
        for (const { service, address, version } of command.overrides) {
          this.edit(service, ({ overrides }) => {
            if (overrides.get(addressKey(address))?.version === version)
              overrides.delete(addressKey(address));
          });
        }
        return "done";
      case "create-service":
      case "update-service": {
        const held = this.services.get(command.service)?.settings;
        if (command.type === "create-service" && held) return "service-exists";
        const settings = editedSettings(held, command.settings);
        if (typeof settings === "string") return settings;
        return this.edit(command.service, (service) => {
          service.settings = settings;
        });
      }
      case "delete-service":
        if (this.services.get(command.service)?.instances.size) return "service-not-empty";
        this.services.delete(command.service);
        this.listener.serviceChanged(command.service);
        this.listener.serviceDeleted(command.service);
        return "done";
      case "set-cluster": {
        const { name } = command.cluster;
        const cluster = editedCluster(
          this.services.get(command.service)?.clusters.get(name),
          command.cluster,
        );
        if (typeof cluster === "string") return cluster;
        return this.edit(command.service, ({ clusters }) => clusters.set(name, cluster));
      }
    }
  }

  snapshot(): Iterator<SnapshotRecord> {
    const records: SnapshotRecord[] = [];
    for (const [service, { settings, clusters, instances, overrides }] of this.services) {
      if (settings) records.push({ service, settings });
      for (const cluster of clusters.values()) records.push({ service, cluster });
      for (const instance of instances.values()) records.push({ service, instance });
      for (const override of overrides.values()) records.push({ service, override });
    }
    return records.values();
  }

  restore(): Restoration<SnapshotRecord> {
    const restored = new Map<ServiceKey, DurableService>();
    return {
      add(record: SnapshotRecord): void {
        const service = durableIn(restored, record.service);
        if ("settings" in record) service.settings = record.settings;
        else if ("cluster" in record) service.clusters.set(record.cluster.name, record.cluster);
        else if ("instance" in record) service.instances.set(endpointOf(record.instance), record.instance);
        else service.overrides.set(addressKey(record.override), record.override);
      },
      finish: (): void => {
        const previous = this.services;
        this.services = restored;
        for (const key of new Set([...previous.keys(), ...restored.keys()])) {
          const instances = restored.get(key)?.instances;
          for (const [endpoint, instance] of instances ?? [])
            this.listener.instanceChanged(key, endpoint, instance);
          for (const endpoint of previous.get(key)?.instances.keys() ?? []) {
            if (!instances?.has(endpoint)) this.listener.instanceChanged(key, endpoint, undefined);
          }
          this.listener.serviceChanged(key);
        }
      },
    };
  }

  private instanceAt(key: ServiceKey, address: InstanceAddress): Instance | undefined {
    const instance = this.services.get(key)?.instances.get(endpointOf(address));
    return instance?.cluster === address.cluster ? instance : undefined;
  }

  private put(key: ServiceKey, endpoint: string, instance: Instance | undefined): void {
    const service = durableIn(this.services, key);
    const before = service.instances.get(endpoint);
    // An override goes with its instance, so that one registered afresh has none of the old edits.
    if (before && before.cluster !== instance?.cluster) service.overrides.delete(addressKey(before));
    if (instance) service.instances.set(endpoint, instance);
    else service.instances.delete(endpoint);
    this.dropIfBare(key, service);
    this.listener.instanceChanged(key, endpoint, instance);
  }

  private override(
    key: ServiceKey,
    addresses: InstanceAddress[],
    edit: OverrideEdit,
    version: number,
  ): NamingResult {
    const edited = addresses.map(({ ip, port, cluster }): Override => {
      const held = this.services.get(key)?.overrides.get(addressKey({ ip, port, cluster }));
      return {
        ip,
        port,
        cluster,
        weight: edit.weight ?? held?.weight,
        enabled: edit.enabled ?? held?.enabled,
        metadataJson: editedMetadata(held?.metadataJson ?? "{}", edit.metadata),
        version,
      };
    });
    if (edited.some(({ metadataJson }) => metadataJson.length > OVERRIDE_JSON_CHARACTERS)) return "too-large";
    return this.edit(key, ({ overrides }) => {
      for (const override of edited) overrides.set(addressKey(override), override);
    });
  }

  private edit(key: ServiceKey, change: (service: DurableService) => void): "done" {
    const service = durableIn(this.services, key);
    change(service);
    this.dropIfBare(key, service);
    this.listener.serviceChanged(key);
    return "done";
  }

  private dropIfBare(key: ServiceKey, service: DurableService): void {
    if (!service.isConfigured && service.instances.size + service.overrides.size === 0)
      this.services.delete(key);
  }
}

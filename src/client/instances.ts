import { isDeepStrictEqual } from "node:util";
import { z } from "zod";
import { DEFAULT_CLUSTER } from "../model/instance.js";

export interface InstanceAddress {
  readonly ip: string;
  readonly port: number;
  readonly clusterName?: string;
}

export interface NewInstance extends InstanceAddress {
  readonly weight?: number;
  readonly healthy?: boolean;
  readonly enabled?: boolean;
  readonly instanceId?: string;
  readonly metadata?: Readonly<Record<string, string>>;
}

export interface Instance extends Required<NewInstance> {
  readonly ephemeral: boolean;
}

export interface InstanceChange {
  readonly instances: readonly Instance[];
  readonly added: readonly Instance[];
  readonly removed: readonly Instance[];
  /** In their new form. */
  readonly changed: readonly Instance[];
}

export interface Selection {
  /** Defaults to all. */
  clusters?: readonly string[];
  healthyOnly?: boolean;
}

export function addressOf({ ip, port, clusterName }: InstanceAddress): string {
  return `${ip}#${port}#${clusterName || DEFAULT_CLUSTER}`;
}

const converted = new WeakMap<object, Instance>();

/** Frozen, as all listeners share it. A host that outlasts a change keeps its instance. */
export function instanceOf(host: NewInstance & { ephemeral?: boolean }): Instance {
  let instance = converted.get(host);
  if (!instance) {
    instance = Object.freeze({
      ip: host.ip,
      port: host.port,
      clusterName: host.clusterName || DEFAULT_CLUSTER,
      weight: host.weight ?? 1,
      healthy: host.healthy ?? true,
      enabled: host.enabled ?? true,
      ephemeral: host.ephemeral ?? true,
      instanceId: host.instanceId ?? "",
      metadata: Object.freeze(host.metadata ?? {}),
    });
    converted.set(host, instance);
  }
  return instance;
}

/** An operator who writes a list in haste may quote a number, or paste one from a program that writes nulls. */
const storedNumber = z.union([z.number(), z.string().trim().min(1).transform(Number).pipe(z.number())]);
const unset = <Value>(schema: z.ZodType<Value>): z.ZodType<Value | undefined> =>
  schema.nullish().transform((value) => value ?? undefined);

const storedHosts = z.array(
  z.object({
    ip: z.string().trim().min(1),
    port: storedNumber.pipe(z.int().min(0).max(65_535)),
    clusterName: unset(z.string()),
    weight: unset(storedNumber),
    healthy: unset(z.boolean()),
    enabled: unset(z.boolean()),
    ephemeral: unset(z.boolean()),
    instanceId: unset(z.string()),
    metadata: unset(z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String))),
  }),
);

/** From a file: a list of instances, or an object with that list as `hosts`. */
export function storedInstances(stored: unknown): Instance[] {
  return storedHosts.parse((stored as { hosts?: unknown } | null)?.hosts ?? stored).map(instanceOf);
}

export function select(instances: readonly Instance[], { clusters, healthyOnly }: Selection): Instance[] {
  return instances.filter(
    ({ enabled, healthy, clusterName }) =>
      enabled && (healthy || !healthyOnly) && (!clusters?.length || clusters.includes(clusterName)),
  );
}

/** Nacos lists an address twice if two clients registered it differently; both count as one instance. */
export function changeBetween(before: readonly Instance[], instances: readonly Instance[]): InstanceChange {
  const byAddress = (list: readonly Instance[]): Map<string, Instance> =>
    new Map(list.map((instance) => [addressOf(instance), instance]));
  const left = byAddress(before);
  const added: Instance[] = [];
  const changed: Instance[] = [];
  for (const [address, instance] of byAddress(instances)) {
    const old = left.get(address);
    left.delete(address);
    if (!old) added.push(instance);
    else if (!isDeepStrictEqual(old, instance)) changed.push(instance);
  }
  return { instances: [...instances], added, removed: [...left.values()], changed };
}

/** `chance` is from 0 up to 1. */
export type Choice = (chance: number) => Instance | undefined;

const choices = new WeakMap<readonly Instance[], Map<string, Choice>>();

function weightedChoice(candidates: Instance[]): Choice {
  let total = 0;
  const ends = candidates.map(({ weight }) => {
    total += weight;
    return total;
  });
  return (chance) => {
    let [low, high] = [0, candidates.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (chance * total < (ends[middle] as number)) high = middle;
      else low = middle + 1;
    }
    return candidates[low];
  };
}

/** Among the healthy instances with any weight. Made once for each list, as applications choose for every call. */
export function choiceAmong(instances: readonly Instance[], clusters: readonly string[] = []): Choice {
  const byClusters = choices.get(instances) ?? new Map<string, Choice>();
  let choice = byClusters.get(String(clusters));
  if (!choice) {
    choice = weightedChoice(
      select(instances, { clusters, healthyOnly: true }).filter(({ weight }) => weight > 0),
    );
    choices.set(instances, byClusters.set(String(clusters), choice));
  }
  return choice;
}

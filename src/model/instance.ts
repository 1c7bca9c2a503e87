export const DEFAULT_CLUSTER = "DEFAULT";

export interface InstanceAddress {
  readonly ip: string;
  readonly port: number;
  readonly cluster: string;
}

export interface Instance extends InstanceAddress {
  readonly weight: number;
  readonly healthy: boolean;
  readonly enabled: boolean;
  /** The provider's own id, or empty for the one derived from the address. */
  readonly instanceId: string;
  /**
   * A JSON object of strings. Kept as text because that is the only form in which it is sent, it
   * takes a third of the memory, and a key such as `__proto__` is nothing special in it.
   */
  readonly metadataJson: string;
}

/** An instance as subscribers see it. */
export interface Host extends Instance {
  readonly ephemeral: boolean;
}

export type Metadata = Record<string, string>;

/** Within a service, one address is one host, whichever clients publish it. */
export function addressKey({ ip, port, cluster }: InstanceAddress): string {
  return `${ip}#${port}#${cluster}`;
}

export function sameAddress(a: InstanceAddress, b: InstanceAddress): boolean {
  return a.port === b.port && a.ip === b.ip && a.cluster === b.cluster;
}

export function sameInstance(a: Instance, b: Instance): boolean {
  return (
    sameAddress(a, b) &&
    a.weight === b.weight &&
    a.healthy === b.healthy &&
    a.enabled === b.enabled &&
    a.instanceId === b.instanceId &&
    a.metadataJson === b.metadataJson
  );
}

/** Values laid end to end, as a flat array clones and encodes several times faster than objects do. */
export type Flat = (string | number | boolean)[];

/** Sent to peers and stored by position. */
export const INSTANCE_SLOTS = 8;

export function writeInstances(instances: readonly Instance[], flat: Flat = []): Flat {
  for (const { ip, port, cluster, weight, healthy, enabled, instanceId, metadataJson } of instances)
    flat.push(ip, port, cluster, weight, healthy, enabled, instanceId, metadataJson);
  return flat;
}

export function readInstances(
  flat: Flat,
  from = 0,
  count: number = flat.length / INSTANCE_SLOTS,
): Instance[] {
  const instances = new Array<Instance>(count);
  for (let index = 0, at = from; index < count; index++) {
    instances[index] = {
      ip: flat[at++] as string,
      port: flat[at++] as number,
      cluster: flat[at++] as string,
      weight: flat[at++] as number,
      healthy: flat[at++] as boolean,
      enabled: flat[at++] as boolean,
      instanceId: flat[at++] as string,
      metadataJson: flat[at++] as string,
    };
  }
  return instances;
}

export interface BeatTimings {
  intervalMs: number;
  unhealthyAfterMs: number;
  deleteAfterMs: number;
}

export const DEFAULT_BEAT_TIMINGS: BeatTimings = {
  intervalMs: 5000,
  unhealthyAfterMs: 15_000,
  deleteAfterMs: 30_000,
};

/** Spares most instances a parse: Spring Cloud gives every one a `preserved.` key of another kind. */
const MAY_HAVE_TIMINGS = /"preserved\.(?:heart|ip)\./;

/** The timings that an instance asks for through Nacos's `preserved.*` metadata keys. */
export function beatTimings({ metadataJson }: Instance): BeatTimings {
  if (!MAY_HAVE_TIMINGS.test(metadataJson)) return DEFAULT_BEAT_TIMINGS;
  const metadata = JSON.parse(metadataJson) as Metadata;
  const read = (key: string, timing: keyof BeatTimings): number =>
    /^\d{1,15}$/.test(metadata[key] ?? "") ? Number(metadata[key]) : DEFAULT_BEAT_TIMINGS[timing];
  return {
    intervalMs: read("preserved.heart.beat.interval", "intervalMs"),
    unhealthyAfterMs: read("preserved.heart.beat.timeout", "unhealthyAfterMs"),
    deleteAfterMs: read("preserved.ip.delete.timeout", "deleteAfterMs"),
  };
}

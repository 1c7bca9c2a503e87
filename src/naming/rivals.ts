import { hashText } from "../base/hash.js";
import type { Publication, Service } from "../model/holding.js";
import type { Instance, InstanceAddress } from "../model/instance.js";

/* Publications of one service are rivals when they name the same `ip:port`. */

export interface Endpoint {
  readonly ip: string;
  readonly port: number;
}

const NONE: readonly never[] = [];
/** Small enough for V8 to keep a map's key inline. */
const SLOT_MASK = 2 ** 30 - 1;
const LONGEST_SCAN = 32;

export const slotOf = ({ ip, port }: Endpoint): number =>
  (hashText(ip) + Math.imul(port, 0x9e3779b1)) & SLOT_MASK;

export const addressSlotOf = (address: InstanceAddress): number =>
  slotOf(address) ^ (hashText(address.cluster) >> 2);

export function endpointOf({ ip, port }: Endpoint): string {
  return `${ip}:${port}`;
}

export function sameEndpoint(a: Endpoint, b: Endpoint): boolean {
  return a.port === b.port && a.ip === b.ip;
}

export function sameEndpoints(a: readonly Endpoint[], b: readonly Endpoint[]): boolean {
  return a.length === b.length && a.every((one, at) => sameEndpoint(one, b[at] as Endpoint));
}

export function index(publication: Publication): void {
  const { byEndpoint } = publication.service;
  for (const instance of publication.instances) {
    const slot = slotOf(instance);
    const held = byEndpoint.get(slot);
    if (held instanceof Set) held.add(publication);
    else if (held !== publication) byEndpoint.set(slot, held ? new Set([held, publication]) : publication);
  }
}

export function unindex(publication: Publication): void {
  const { byEndpoint } = publication.service;
  for (const instance of publication.instances) {
    const slot = slotOf(instance);
    const held = byEndpoint.get(slot);
    if (held === publication) byEndpoint.delete(slot);
    else if (held instanceof Set && held.delete(publication) && held.size === 1)
      byEndpoint.set(slot, held.values().next().value as Publication);
  }
}

/** All that may name one of these endpoints, and now and then one that does not. */
export function near(
  service: Service | undefined,
  endpoints: readonly Endpoint[],
  except?: Publication,
): readonly Publication[] {
  if (!service) return NONE;
  if (endpoints.length === 1) {
    const held = service.byEndpoint.get(slotOf(endpoints[0] as Endpoint));
    if (!(held instanceof Set)) return held && held !== except ? [held] : NONE;
  }
  let found: Set<Publication> | undefined;
  for (const endpoint of endpoints) {
    const held = service.byEndpoint.get(slotOf(endpoint));
    if (!held || held === except) continue;
    found ??= new Set();
    for (const one of held instanceof Set ? held : [held]) if (one !== except) found.add(one);
  }
  return found ? [...found] : NONE;
}

export type BatchIndex = ReadonlyMap<number, readonly Instance[]>;

export function indexBatch(batch: readonly Instance[], slotFor: (instance: Instance) => number): BatchIndex {
  const bySlot = new Map<number, Instance[]>();
  for (const instance of batch) {
    const slot = slotFor(instance);
    if (!bySlot.get(slot)?.push(instance)) bySlot.set(slot, [instance]);
  }
  return bySlot;
}

/** Made when a large batch is first searched. A list of instances is replaced and never changed. */
const batchIndexes = new WeakMap<readonly Instance[], BatchIndex>();

function candidatesAt({ instances }: Publication, endpoint: Endpoint): readonly Instance[] {
  if (instances.length <= LONGEST_SCAN) return instances;
  if (!batchIndexes.has(instances)) batchIndexes.set(instances, indexBatch(instances, slotOf));
  return batchIndexes.get(instances)?.get(slotOf(endpoint)) ?? NONE;
}

export function instancesAt(publication: Publication, endpoint: Endpoint): Instance[] {
  return candidatesAt(publication, endpoint).filter((instance) => sameEndpoint(instance, endpoint));
}

/** Stops at the first, as a whole batch may be at one `ip:port`. */
export function isAt(publication: Publication, endpoint: Endpoint): boolean {
  return candidatesAt(publication, endpoint).some((instance) => sameEndpoint(instance, endpoint));
}

export function publishersOf(
  service: Service | undefined,
  endpoint: Endpoint,
  except?: Publication,
): Publication[] {
  return near(service, [endpoint], except).filter((one) => isAt(one, endpoint));
}

/** A tombstone hides what no open connection stands behind, unless that was registered after it. */
export function isBuried(
  { client, atMs }: Publication,
  instance: Instance,
  graves: Service | undefined,
): boolean {
  if (!graves || client.kind === "persistent" || (client.kind === "connection" && client.state === "live"))
    return false;
  return publishersOf(graves, instance).some((tombstone) => tombstone.atMs >= atMs);
}

import type { ClientKind } from "../model/client.js";
import { BUCKETS, type Publication } from "../model/holding.js";
import type { ClientDetail, NamingTotals, Registration, Stretch } from "../model/naming-views.js";
import type { Client, Registry } from "./registry.js";

/* What operators see of clients. */

const ITEMS_PER_STRETCH = 4000;

export function clientStretch({ clients }: Registry, fromBucket: number): Stretch<Client[]> {
  const part: Client[] = [];
  for (let bucket = fromBucket; bucket < BUCKETS; bucket++) {
    if (part.length >= ITEMS_PER_STRETCH) return { part, next: bucket };
    for (const client of clients.inBucket(bucket)) part.push(client);
  }
  return { part, next: undefined };
}

export function totals(registry: Registry, fromBucket: number): Stretch<NamingTotals> {
  const { part, next } = clientStretch(registry, fromBucket);
  const clients: Record<ClientKind, number> = { connection: 0, heartbeat: 0, persistent: 0 };
  for (const { kind } of part) clients[kind]++;
  return { part: { services: registry.services.size, instances: registry.instanceCount, clients }, next };
}

export function clientDetail({ kind, publications }: Client): ClientDetail {
  let publishedAtMs = 0;
  for (const { atMs } of publications.values()) publishedAtMs = Math.max(publishedAtMs, atMs);
  return { kind, publishedAtMs };
}

export function registrationsOf({ client, service, instances }: Publication): Registration[] {
  return instances.map(({ ip, port, cluster }) => ({
    clientId: client.id,
    service: service.key,
    ip,
    port,
    cluster,
  }));
}

export function registrationStretch(client: Client | undefined, from: number): Stretch<Registration[]> {
  const part: Registration[] = [];
  let at = 0;
  for (const publication of client?.publications.values() ?? []) {
    if (part.length >= ITEMS_PER_STRETCH) return { part, next: at };
    if (at++ >= from) for (const registration of registrationsOf(publication)) part.push(registration);
  }
  return { part, next: undefined };
}

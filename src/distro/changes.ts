import type { ClientChange } from "../model/client.js";
import type { Publication } from "../model/holding.js";
import { type Flat, INSTANCE_SLOTS, readInstances, writeInstances } from "../model/instance.js";

export type Changes = Flat;

/* Sent and stored by position: add at the end only. */
const KINDS = ["connection", "heartbeat", "tombstone", "persistent"] as const;
const REASONS = [
  "replaced",
  "deregistered",
  "disconnected",
  "silent",
  "superseded",
  "grace-ended",
  "repaired",
  "evicted",
] as const;

const CHANGE_BYTES = 20;
const INSTANCE_BYTES = 20;

/** Adds a publication as it now is, and returns about how many bytes that takes. */
export function writeChange(changes: Changes, publication: Publication): number {
  const { client, service, instances, sequence, atMs, reason } = publication;
  const kind = KINDS.indexOf(client.kind);
  const isLive = client.ownState === "live";
  changes.push(
    client.id,
    kind,
    isLive,
    service.key,
    sequence,
    atMs,
    REASONS.indexOf(reason),
    client.isSlow,
    instances.length,
  );
  let bytes = CHANGE_BYTES + client.id.length + service.key.length;
  writeInstances(instances, changes);
  for (const { ip, cluster, instanceId, metadataJson } of instances) {
    bytes += INSTANCE_BYTES + ip.length + cluster.length + instanceId.length + metadataJson.length;
  }
  return bytes;
}

export function readChanges(changes: Changes, take: (change: ClientChange) => void): void {
  let at = 0;
  const next = <Field>(): Field => changes[at++] as Field;
  while (at < changes.length) {
    const clientId = next<string>();
    const kind = KINDS[next<number>()] as ClientChange["kind"];
    const state = next<boolean>() ? "live" : "grace";
    const service = next<string>();
    const sequence = next<number>();
    const atMs = next<number>();
    const reason = REASONS[next<number>()] ?? "replaced";
    const isSlow = next<boolean>();
    const count = next<number>();
    const instances = readInstances(changes, at, count);
    at += count * INSTANCE_SLOTS;
    take({ clientId, kind, state, isSlow, service, instances, sequence, atMs, reason });
  }
}

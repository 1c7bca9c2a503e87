import type { ClientChange } from "../model/client.js";
import type { Publication } from "../model/holding.js";
import type { Instance } from "../model/instance.js";

/** Changes laid end to end, as a flat array clones and encodes several times faster than objects do. */
export type Changes = (string | number | boolean)[];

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
    instances.length,
  );
  let bytes = CHANGE_BYTES + client.id.length + service.key.length;
  for (const { ip, port, cluster, weight, healthy, enabled, instanceId, metadataJson } of instances) {
    changes.push(ip, port, cluster, weight, healthy, enabled, instanceId, metadataJson);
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
    const instances = new Array<Instance>(next<number>());
    for (let count = 0; count < instances.length; count++) {
      instances[count] = {
        ip: next(),
        port: next(),
        cluster: next(),
        weight: next(),
        healthy: next(),
        enabled: next(),
        instanceId: next(),
        metadataJson: next(),
      };
    }
    take({ clientId, kind, state, service, instances, sequence, atMs, reason });
  }
}

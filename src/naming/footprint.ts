import type { Instance } from "../model/instance.js";

/* What the registry takes on the heap, estimated so that it can refuse to outgrow it. */

/** With a client and a publication of its own, and its entries in the indexes. */
const INSTANCE_BYTES = 500;
export const SERVICE_BYTES = 700;

/** One wide character makes V8 store them all so. */
const textBytes = (text: string): number => text.length * (Buffer.byteLength(text) > text.length ? 2 : 1);

export function footprintOf(instances: readonly Instance[]): number {
  let bytes = 0;
  for (const { ip, instanceId, metadataJson } of instances)
    bytes += INSTANCE_BYTES + ip.length + instanceId.length + textBytes(metadataJson);
  return bytes;
}

import { setImmediate as nextTurn } from "node:timers/promises";
import { deserialize, serialize } from "node:v8";
import { slicesOf } from "../base/slices.js";

/**
 * A long list on its way to another thread. A message is cloned in one go at either end, but these are
 * made and opened one in each turn, and their memory can be moved.
 */
export type Parcels = Uint8Array[];

export async function toParcels<Item>(
  items: Iterable<Item>,
  bytesOf?: (item: Item) => number,
): Promise<Parcels> {
  const parcels: Parcels = [];
  for await (const slice of slicesOf(items, bytesOf)) parcels.push(serialize(slice));
  return parcels;
}

export async function fromParcels<Item>(parcels: Parcels): Promise<Item[]> {
  const items: Item[] = [];
  for (const parcel of parcels) {
    items.push(...deserialize(parcel));
    await nextTurn();
  }
  return items;
}

export function memoryOf(parcels: Parcels): ArrayBuffer[] {
  return parcels.map(({ buffer }) => buffer as ArrayBuffer);
}

import { move, transferableSymbol, valueSymbol } from "piscina";
import {
  type ArchivedConfig,
  ArchiveError,
  type ArchiveLayout,
  archivedBytes,
} from "../src/model/archive.js";
import { fromParcels, memoryOf, type Parcels, toParcels } from "../src/runtime/parcels.js";
import { layOut, readLayout } from "../src/wire/archive-layout.js";
import { unzip, zip } from "../src/wire/archive-zip.js";

/** An `ArchiveOutcome`, whose bytes are moved to the acceptor and not copied there. */
async function outcomeOf(task: () => Promise<Uint8Array | Parcels[]>): Promise<unknown> {
  try {
    const value = await task();
    return move({ [transferableSymbol]: memoryOf([value].flat(2)), [valueSymbol]: { value } });
  } catch (error) {
    if (error instanceof ArchiveError) return { problem: error.problem, message: error.message };
    throw error;
  }
}

export function read(bytes: Uint8Array): Promise<unknown> {
  return outcomeOf(async () => {
    const files = await unzip(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
    const { configs, unrecognized } = readLayout(files);
    return [await toParcels(configs, archivedBytes), await toParcels(unrecognized)];
  });
}

export function write({ parcels, layout }: { parcels: Parcels; layout: ArchiveLayout }): Promise<unknown> {
  return outcomeOf(async () => zip(layOut(await fromParcels<ArchivedConfig>(parcels), layout)));
}

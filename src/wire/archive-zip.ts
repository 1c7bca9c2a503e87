import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { constants, crc32, inflateRawSync } from "node:zlib";
import { type Entry, fromBufferPromise, getFileNameLowLevel, type ZipFile } from "yauzl";
import yazl from "yazl";
import { ArchiveError } from "../model/archive.js";
import { MAX_CONTENT_BYTES } from "../model/config.js";
import type { ArchiveFile } from "./archive-layout.js";

/** Room for the most configs that one import takes, each with the twin that macOS adds. */
const MAX_ENTRIES = 110_000;
const MAX_UNPACKED_BYTES = 160 * 2 ** 20;
const MAX_NAME_CHARACTERS = 1024;
const STORED = 0;
const DEFLATED = 8;

/** An entry that unpacks to more than it declared fails, so declared sizes can be trusted. */
async function contentOf(archive: Buffer, zip: ZipFile, entry: Entry): Promise<Buffer | string> {
  const { compressionMethod: method, compressedSize, uncompressedSize } = entry;
  if (uncompressedSize > MAX_CONTENT_BYTES) return `it is larger than ${MAX_CONTENT_BYTES} bytes`;
  if (entry.isEncrypted()) return "it is protected by a password";
  if (method !== STORED && method !== DEFLATED)
    return `it cannot be unpacked: unsupported compression method: ${method}`;
  try {
    // The reader's own streams cost several times as much for each entry.
    const { fileDataStart } = await zip.readLocalFileHeaderPromise(entry, { minimal: true });
    const packed = archive.subarray(fileDataStart, fileDataStart + compressedSize);
    const room = {
      maxOutputLength: uncompressedSize + 1,
      chunkSize: uncompressedSize + constants.Z_MIN_CHUNK,
    };
    const content = method === STORED ? packed : inflateRawSync(packed, room);
    if (content.length !== uncompressedSize) return "it is damaged: its size differs";
    return crc32(content) === entry.crc32 ? content : "it is damaged: its checksum differs";
  } catch (error) {
    return `it cannot be unpacked: ${(error as Error).message}`;
  }
}

/** Names are only ever read as text, so one that points outside the archive is no danger and does not fail the rest. */
function nameOf({ generalPurposeBitFlag, fileNameRaw, extraFields }: Entry): string {
  const name = getFileNameLowLevel(generalPurposeBitFlag, fileNameRaw, extraFields, false);
  return name.replace(/^(?:\.?\/)+/, "").slice(0, MAX_NAME_CHARACTERS);
}

async function listEntries(bytes: Buffer): Promise<[ZipFile, Entry[]]> {
  const zip = await fromBufferPromise(bytes, { decodeStrings: false });
  if (zip.entryCount > MAX_ENTRIES) throw new Error(`it has more than ${MAX_ENTRIES} entries`);
  const entries: Entry[] = [];
  let unpackedBytes = 0;
  for await (const entry of zip.eachEntry()) {
    entries.push(entry);
    unpackedBytes += entry.uncompressedSize;
    if (unpackedBytes > MAX_UNPACKED_BYTES)
      throw new Error(`it unpacks to more than ${MAX_UNPACKED_BYTES} bytes`);
  }
  return [zip, entries];
}

/** Folders are left out. */
export async function unzip(bytes: Buffer): Promise<ArchiveFile[]> {
  const [zip, entries] = await listEntries(bytes).catch(({ message }: Error) => {
    throw new ArchiveError("unreadable", `the file cannot be read as a zip archive: ${message}`);
  });
  const files: ArchiveFile[] = [];
  for (const entry of entries) {
    const name = nameOf(entry);
    if (name !== "" && !name.endsWith("/")) files.push({ name, content: await contentOf(bytes, zip, entry) });
  }
  return files;
}

export function zip(files: ArchiveFile[]): Promise<Buffer> {
  const archive = new yazl.ZipFile();
  // `addBuffer` would compress them all at once, each with its own quarter of a megabyte.
  for (const { name, content } of files)
    archive.addReadStreamLazy(name, (open) => open(null, Readable.from([content])));
  archive.end();
  return buffer(archive.outputStream);
}

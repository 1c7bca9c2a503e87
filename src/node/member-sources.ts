import { lookup } from "node:dns/promises";
import { createReadStream } from "node:fs";
import { isIPv6 } from "node:net";
import { quote, ServerError } from "../base/errors.js";
import type { Seeds } from "../model/member.js";
import { ADDRESS_FORM, joinAddress, readAddressWithPort } from "../model/node-address.js";
import type { Settings } from "./settings/resolve.js";

/** A list of the nodes that may change while this one runs. */
export interface MemberSource {
  /** The file, URL or DNS name. */
  name: string;
  /** Kept by someone else, and apt to be missing or partial while nodes start. */
  isDiscovered: boolean;
  periodMs: number;
  expectedCount: number | undefined;
  /** Sorted, and never empty. Rejects with the reason. */
  read(): Promise<string[]>;
}

const LIST_BYTES = 64 * 1024;
const MOST_ADDRESSES = 100;
const FETCH_TIMEOUT_MS = 3000;

/** Nacos's cluster.conf: addresses on lines or between commas, and comments from `#`. */
export function parseMemberList(text: string, defaultPort: number): string[] {
  const addresses = text.split(/\r\n?|\n/).flatMap((line, index) =>
    // A space separates nothing, or any sentence would read as a list of host names.
    (line.replace(/#.*/, "").match(/[^\s,][^,]*/g) ?? []).map((item) => {
      // Nacos lets a line carry its Raft port, as in `host:8848?raft_port=7848`.
      const address = readAddressWithPort(item.replace(/\?.*/, ""), defaultPort);
      if (address === undefined) throw new Error(`line ${index + 1}: ${quote(item)} is not ${ADDRESS_FORM}`);
      return address;
    }),
  );
  return checked(addresses);
}

function checked(addresses: string[]): string[] {
  const distinct = [...new Set(addresses)].sort();
  if (distinct.length === 0) throw new Error("it lists no node");
  if (distinct.length > MOST_ADDRESSES) throw new Error(`it lists more than ${MOST_ADDRESSES} nodes`);
  return distinct;
}

async function readList(
  chunks: AsyncIterable<Uint8Array> | Uint8Array[],
  defaultPort: number,
): Promise<string[]> {
  let bytes = Buffer.alloc(0);
  for await (const chunk of chunks) {
    bytes = Buffer.concat([bytes, chunk]);
    if (bytes.length > LIST_BYTES) throw new Error(`it is longer than ${LIST_BYTES} bytes`);
  }
  return parseMemberList(bytes.toString(), defaultPort);
}

async function fetchList(url: string, defaultPort: number): Promise<string[]> {
  const response = await fetch(url, { signal: AbortSignal.timeout(FETCH_TIMEOUT_MS) }).catch(
    (error: Error) => {
      // For a name with several addresses, the cause has no message of its own.
      throw error.cause instanceof AggregateError ? error.cause.errors[0] : (error.cause ?? error);
    },
  );
  if (response.ok) return readList(response.body ?? [], defaultPort);
  await response.body?.cancel();
  throw new Error(`it answered with status ${response.status}`);
}

/** Only addresses of the family that nodes listen on: founding waits for every address listed. */
async function resolveList(name: string, { host, port }: Settings): Promise<string[]> {
  const found = await lookup(name, { all: true, family: isIPv6(host) ? 6 : 4 });
  return checked(found.map(({ address }) => joinAddress(address, port)));
}

export function memberSourceOf(settings: Settings): MemberSource | undefined {
  const { clusterConf, addressServer, membersDns, expectedMembers: expectedCount, port } = settings;
  const discovered = { isDiscovered: true, expectedCount };
  if (addressServer) {
    return { ...discovered, name: addressServer, periodMs: 5000, read: () => fetchList(addressServer, port) };
  }
  if (membersDns) {
    return { ...discovered, name: membersDns, periodMs: 1000, read: () => resolveList(membersDns, settings) };
  }
  if (!clusterConf) return undefined;
  // Read afresh, not watched: editors and Kubernetes replace the file, which a watch does not survive.
  const read = (): Promise<string[]> => readList(createReadStream(clusterConf), port);
  return { name: clusterConf, isDiscovered: false, periodMs: 500, expectedCount, read };
}

/** A bad file stops a first start. A node that has a cluster knows its members, and starts without. */
export async function firstSeeds(
  settings: Settings,
  source: MemberSource | undefined,
  hasCluster: boolean,
): Promise<Seeds> {
  const expectedCount = settings.expectedMembers;
  try {
    return { addresses: (await source?.read()) ?? settings.members, expectedCount };
  } catch (cause) {
    if (hasCluster || source?.isDiscovered) return { addresses: [], expectedCount: 0 };
    const message = `--cluster-conf ${source?.name} cannot be used: ${(cause as Error).message}`;
    throw new ServerError("cannot-start", message, { cause });
  }
}

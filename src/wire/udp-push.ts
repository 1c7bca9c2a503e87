import { promisify } from "node:util";
import { gzip } from "node:zlib";
import { encodeServiceInfo, type ServiceInfo } from "./hosts.js";

const GZIP_FROM_BYTES = 1024;
/** Host lists shrink some thirty times, so a longer one is not worth compressing: it cannot fit a datagram. */
const HOPELESS_BYTES = 2 * 1024 * 1024;
const DATAGRAM_BYTES = 65_507;
const GO_BUFFER_BYTES = 4024;
const LONGEST_ACK_BYTES = 256;

/** The largest packet that an SDK reads whole. */
export function packetLimitOf(agent: string): number {
  return agent.startsWith("Nacos-Go-Client") ? GO_BUFFER_BYTES : DATAGRAM_BYTES;
}

/** The ack echoes `id`, which must stay below 2^53 for the npm client. Undefined if the list is far too long. */
export async function encodeUdpPush(id: number, info: ServiceInfo): Promise<Buffer | undefined> {
  if (info.list.hosts.length > HOPELESS_BYTES) return undefined;
  // SDKs key their cache by the name as the HTTP list spells it.
  const data = encodeServiceInfo("", { ...info, name: `${info.groupName}@@${info.name}` }, "").toString();
  const packet = Buffer.from(JSON.stringify({ type: "dom", data, lastRefTime: id }));
  return packet.length < GZIP_FROM_BYTES ? packet : promisify(gzip)(packet);
}

/** The id that a packet acknowledges. Java and Go send it as a string, npm as a number. */
export function decodeUdpAck(packet: Buffer): number | undefined {
  if (packet.length > LONGEST_ACK_BYTES) return undefined;
  try {
    const { type, lastRefTime } = JSON.parse(packet.toString()) as Record<string, unknown>;
    return type === "push-ack" ? Number(lastRefTime) : undefined;
  } catch {
    return undefined;
  }
}

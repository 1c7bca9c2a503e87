import { type BeatTimings, beatTimings, DEFAULT_BEAT_TIMINGS, type Host } from "../model/instance.js";
import { groupedName, type HostList, type ServiceKey } from "../model/service.js";

/** How often SDKs that poll should do so. */
export const CACHE_MILLIS = 10_000;

/** Text that is dropped young costs the collector nothing, which halves the time for a long list. */
const HOSTS_PER_PIECE = 200;

function timingFields({ intervalMs, unhealthyAfterMs, deleteAfterMs }: BeatTimings): string {
  return `"instanceHeartBeatInterval":${intervalMs},"instanceHeartBeatTimeOut":${unhealthyAfterMs},"ipDeleteTimeout":${deleteAfterMs}`;
}

const DEFAULT_TIMING_FIELDS = timingFields(DEFAULT_BEAT_TIMINGS);

/** The inside of a JSON string. */
function escaped(text: string): string {
  return JSON.stringify(text).slice(1, -1);
}

/** Joined by hand because the metadata is JSON already. Every field is present: the Rust SDK requires most. */
export function hostEncoder(service: ServiceKey): (host: Host) => string {
  const serviceName = escaped(groupedName(service));
  return (host) => {
    const ip = escaped(host.ip);
    // A cluster name needs no escaping: it is checked to be letters, digits, `_` and `-`.
    const id = host.instanceId
      ? escaped(host.instanceId)
      : `${ip}#${host.port}#${host.cluster}#${serviceName}`;
    const timings = beatTimings(host);
    return `{"instanceId":"${id}","ip":"${ip}","port":${host.port},"weight":${host.weight},"healthy":${host.healthy},"enabled":${host.enabled},"ephemeral":${host.ephemeral},"clusterName":"${host.cluster}","serviceName":"${serviceName}","metadata":${host.metadataJson},${timings === DEFAULT_BEAT_TIMINGS ? DEFAULT_TIMING_FIELDS : timingFields(timings)}}`;
  };
}

export function encodeHosts(service: ServiceKey, hosts: readonly Host[]): Uint8Array {
  const encode = hostEncoder(service);
  if (hosts.length <= HOSTS_PER_PIECE) return new TextEncoder().encode(`[${hosts.map(encode).join(",")}]`);
  const pieces: Buffer[] = [];
  for (let at = 0; at < hosts.length; at += HOSTS_PER_PIECE) {
    const texts = hosts.slice(at, at + HOSTS_PER_PIECE).map(encode);
    pieces.push(Buffer.from(`${at === 0 ? "[" : ","}${texts.join(",")}`));
  }
  return Buffer.concat([...pieces, Buffer.from("]")]);
}

/** A host list with what Nacos sends around it. */
export interface ServiceInfo {
  name: string;
  groupName: string;
  clusters: string;
  lastRefTime: number;
  list: Omit<HostList, "revision">;
}

/** A ServiceInfo object between two pieces of JSON. */
export function serviceInfoPieces(
  before: string,
  info: ServiceInfo,
  after: string,
): [string, Uint8Array, string] {
  // 2.x SDKs spell it `allIPs`, which older Rust SDKs require; 3.x spells it `allIps`.
  const head = `${before}{"name":"${escaped(info.name)}","groupName":"${escaped(info.groupName)}","clusters":"${escaped(info.clusters)}","cacheMillis":${CACHE_MILLIS},"lastRefTime":${info.lastRefTime},"checksum":"","allIPs":false,"allIps":false,"reachProtectionThreshold":${info.list.reachedProtection},"valid":true,"hosts":`;
  return [head, info.list.hosts, `}${after}`];
}

export function encodeServiceInfo(before: string, info: ServiceInfo, after: string): Buffer {
  const [head, hosts, tail] = serviceInfoPieces(before, info, after);
  return Buffer.concat([Buffer.from(head), hosts, Buffer.from(tail)]);
}

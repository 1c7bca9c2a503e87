import type { HostList } from "../model/service.js";
import { DELTAS, encodeDelta } from "../wire/delta.js";
import { serviceInfoPieces } from "../wire/hosts.js";
import { encodePushWith, type Push } from "../wire/push.js";
import type { StampedInfo } from "./host-lists.js";

/** A shorter list costs less to send whole than to compare. */
const LEAST_LIST_BYTES = 2048;

/** By the newer list and then the older. Subscribers that ack at different times still share one comparison. */
const deltas = new WeakMap<HostList, WeakMap<HostList, Buffer>>();

function deltaBetween(base: HostList, list: HostList): Buffer {
  const toList = deltas.get(list) ?? new WeakMap<HostList, Buffer>();
  const delta = toList.get(base) ?? encodeDelta(base.hosts, list.hosts);
  deltas.set(list, toList.set(base, delta));
  return delta;
}

/** For a subscriber that takes deltas. `acked` is the list that it is known to hold. */
export function deltaPush(namespace: string, info: StampedInfo, acked: HostList | undefined): Push {
  const { list } = info;
  const base = list.hosts.length >= LEAST_LIST_BYTES ? acked : undefined;
  const fields = JSON.stringify({ namespace, revision: list.revision, baseRevision: base?.revision }).slice(
    1,
    -1,
  );
  const sent = base ? { ...info, list: { ...list, hosts: deltaBetween(base, list) } } : info;
  return encodePushWith(DELTAS.push, "naming", (opening) =>
    serviceInfoPieces(`${opening},${fields},"serviceInfo":`, sent, "}"),
  );
}

import type { Call } from "./call.js";
import { badParameter } from "./failures.js";
import { HTTP_LIMITS } from "./limits.js";

/** The prefixes below which the three versions have the same naming routes. */
export const NAMING = ["/v1/ns", "/v2/ns", "/v3/admin/ns"];

export const SERVICE = "namespaceId groupName serviceName*";

export interface ServiceParameters {
  namespace: string | undefined;
  groupName: string | undefined;
  serviceName: string;
}

/** A group inside the service's name, as in `group@@name`, wins over `groupName`. */
export function serviceIn(call: Call): ServiceParameters {
  const name = call.text("serviceName") ?? "";
  const at = name.indexOf("@@");
  return {
    namespace: call.text("namespaceId"),
    groupName: at > 0 ? name.slice(0, at) : call.text("groupName"),
    serviceName: at > 0 ? name.slice(at + 2) : name,
  };
}

export function clusterIn(call: Call): string | undefined {
  return call.text("clusterName") ?? call.text("cluster");
}

export function addressIn(call: Call): { ip?: string; port?: number; clusterName?: string } {
  return { ip: call.text("ip"), port: call.number("port"), clusterName: clusterIn(call) };
}

/** A JSON object, or `k=v,k2=v2`. The Go SDK sends an unset map as `null`. */
export function metadataIn(call: Call): unknown {
  const text = call.text("metadata");
  if (text === undefined || text === "null") return undefined;
  if (text.startsWith("{")) return call.json("metadata");
  const { listItems } = HTTP_LIMITS;
  const pairs = text.split(",", listItems + 1);
  if (pairs.length > listItems)
    throw badParameter("metadata", `has more than ${listItems} items`, "metadata");
  return Object.fromEntries(
    pairs.filter(Boolean).map((pair) => {
      const parts = pair.split("=", 3);
      if (parts.length !== 2)
        throw badParameter("metadata", "must be a JSON object or k=v,k2=v2", "metadata");
      return parts;
    }),
  );
}

import { type Claim, INSPECT, type Resource } from "./access.js";
import type { EventFilter } from "./events.js";
import type { TraceFacts } from "./trace.js";

function resourcesOf(facts: TraceFacts): readonly Resource[] {
  if (facts.type === "audit") return facts.resources;
  if ("service" in facts) return [{ kind: "naming", ...facts.service }];
  if (facts.type !== "config") return [];
  const { namespace, group, dataId } = facts.config;
  return [{ kind: "config", namespace, group, name: dataId }];
}

/** What is about no one service or config is for administrators, and so is the audit trail. */
export function claimToSee(facts: TraceFacts): Claim {
  const resource = facts.type === "audit" ? undefined : resourcesOf(facts)[0];
  return resource ? { action: "read", resource } : INSPECT;
}

const agrees = (wanted: unknown, found: unknown): boolean => wanted === undefined || wanted === found;

function isNamed({ namespace, group, service, dataId }: EventFilter, facts: TraceFacts): boolean {
  if ((namespace ?? group ?? service ?? dataId) === undefined) return true;
  return resourcesOf(facts).some(
    (resource) =>
      resource.kind !== "server" &&
      agrees(namespace, resource.namespace) &&
      agrees(group, resource.group) &&
      agrees(service, resource.kind === "naming" && resource.name) &&
      agrees(dataId, resource.kind === "config" && resource.name),
  );
}

function isAt({ ip, port }: EventFilter, facts: TraceFacts): boolean {
  if (facts.type === "audit" && facts.details.instance !== undefined) {
    const instance = String(facts.details.instance);
    const colon = instance.lastIndexOf(":");
    if (agrees(ip, instance.slice(0, colon)) && agrees(port, Number(instance.slice(colon + 1)))) return true;
  }
  return agrees(ip, "ip" in facts && facts.ip) && agrees(port, "port" in facts && facts.port);
}

/** All but the time. */
export function matches(filter: EventFilter, facts: TraceFacts): boolean {
  const clientId = facts.type === "audit" ? facts.details.clientId : "clientId" in facts && facts.clientId;
  return (
    (filter.types?.includes(facts.type) ?? true) &&
    agrees(filter.clientId, clientId) &&
    agrees(filter.user, "user" in facts ? facts.user : "caller" in facts && facts.caller?.user) &&
    isAt(filter, facts) &&
    isNamed(filter, facts)
  );
}

/** Texts that every matching event holds, so that bytes without them need not be decoded. */
export function textsOf({ namespace, group, service, dataId, ip, clientId, user }: EventFilter): string[] {
  return [ip, clientId, service, dataId, user, group, namespace].filter((text) => text !== undefined);
}

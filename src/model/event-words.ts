import { resourceText } from "./access.js";
import type { RemovalReason } from "./client.js";
import type { NodeId } from "./member.js";
import type { ServiceName } from "./service.js";
import type { DisconnectReason, NodeChange, TraceFacts } from "./trace.js";

type Facts<Type> = Extract<TraceFacts, { type: Type }>;
type AddressOf = (node: NodeId) => string;

const DISCONNECTS: Record<DisconnectReason, string> = {
  disconnected: "was closed from the other end",
  silent: "was closed by the node, as it sent nothing and did not answer a probe",
  "access-changed": "was closed by the node, as its user lost a password, a role or a permission",
  "not-reading": "was closed by the node, as it had stopped reading its pushes",
  "protocol-error": "was closed by the node, as it broke the protocol",
  moved: "ended after the node asked it to connect to another",
  "server-stopping": "was closed because the node was stopping",
  reset: "was closed by an administrator",
  evicted: "was closed by an administrator, who had its instances removed",
};

const NODE_CHANGES: Record<NodeChange, string> = {
  started: "started",
  recovered: "started after a run that did not stop cleanly: a crash, a kill or a loss of power",
  stopped: "stopped cleanly",
  "peer-lost": "lost touch with",
  "peer-back": "is again in touch with",
};

const REMOVALS: Record<RemovalReason, string> = {
  deregistered: "it was deregistered",
  replaced: "its client registered something else in its place",
  disconnected:
    "its connection was closed from the other end: the application stopped or died, or a proxy between cut it",
  silent: "its connection stopped responding, so the node closed it",
  superseded: "another client or node took over its address",
  "grace-ended": "the node ended its connection, and it did not register again within the grace period",
  repaired: "a check against the node that owned it showed that it had been removed there",
  evicted: "an administrator disconnected its client",
};

function whyRemoved(
  { reason, kind, owner, ownerVanished }: Facts<"deregister">,
  addressOf: AddressOf,
): string {
  if (reason === "silent" && kind === "heartbeat") return "its heartbeats stopped";
  if (reason !== "grace-ended" || !ownerVanished) return REMOVALS[reason] ?? reason;
  return (
    `the node that owned it, ${addressOf(owner)}, stopped, crashed or was cut off, ` +
    "and the instance did not register again within the grace period"
  );
}

function whyHealth({ kind, healthy }: Facts<"health">): string {
  if (kind === "heartbeat") return healthy ? "its heartbeats are back" : "its heartbeats are late";
  return kind === "persistent" ? "a health check or an operator said so" : "its provider said so";
}

const nameOf = ({ namespace, group, name }: ServiceName): string => `${namespace}/${group}/${name}`;

export function instanceText({
  ip,
  port,
  service,
}: Pick<Facts<"register">, "ip" | "port" | "service">): string {
  return `${ip}:${port} of ${nameOf(service)}`;
}

function auditText({ user, ip, operation, resources, details, outcome }: Facts<"audit">): string {
  const named = resources.filter(({ kind }) => kind !== "server").map(resourceText);
  const given = Object.entries(details).map(([name, value]) => `${name}=${value}`);
  return `${user || "Somebody"} at ${ip} asked for ${[operation, ...named, ...given].join(" ")}: ${outcome}`;
}

/** After a rollback, the history holds types and reasons that this release has no words for. */
function clauseOf(facts: TraceFacts, addressOf: AddressOf): string {
  switch (facts.type) {
    case "register":
      return `${instanceText(facts)} was registered or changed by ${facts.kind} client ${facts.clientId}`;
    case "deregister":
      return facts.stillListed
        ? `${instanceText(facts)} stays listed, though one registration of it ended: ${whyRemoved(facts, addressOf)}`
        : `${instanceText(facts)} was removed: ${whyRemoved(facts, addressOf)}`;
    case "health":
      return `${instanceText(facts)} became ${facts.healthy ? "healthy" : "unhealthy"}: ${whyHealth(facts)}`;
    case "connect":
      return `Client ${[facts.clientId, "connected", facts.app, facts.clientVersion].filter(Boolean).join(" ")}`;
    case "disconnect":
      return `Connection ${facts.clientId} ${DISCONNECTS[facts.reason] ?? facts.reason}`;
    case "subscribe":
      return `Client ${facts.clientId} subscribed to ${nameOf(facts.service)}`;
    case "unsubscribe":
      return `Client ${facts.clientId} unsubscribed from ${nameOf(facts.service)}`;
    case "push-failed":
      return `Client ${facts.clientId} did not acknowledge ${nameOf(facts.service)}, at attempt ${facts.attempts}`;
    case "config": {
      const { config, gray, change, user, ip } = facts;
      const name = nameOf({ ...config, name: config.dataId });
      return `${gray ? `Gray version ${gray} of config` : "Config"} ${name} was ${change}${user && ` by ${user}`}${ip && ` from ${ip}`}`;
    }
    case "node":
      return `The node ${NODE_CHANGES[facts.change] ?? facts.change}${facts.peer ? ` ${facts.peer}` : ""}`;
    case "audit":
      return auditText(facts);
    case "dropped":
      return `${facts.count} events are missing here, as the node's disk was full, failing or too slow`;
    default:
      return `A later release recorded an event of the type ${(facts as TraceFacts).type}`;
  }
}

export function summaryOf(facts: TraceFacts, addressOf: AddressOf): string {
  const caller = "caller" in facts && facts.caller;
  const asked = caller ? `, at a request from ${caller.user && `${caller.user} at `}${caller.ip}` : "";
  return `${clauseOf(facts, addressOf)}${asked}.`;
}

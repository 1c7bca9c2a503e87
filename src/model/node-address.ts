import { quote, ServerError } from "../base/errors.js";
import { CLUSTER_PORT_OFFSET, DEFAULT_HTTP_PORT } from "./ports.js";

const HIGHEST_PORT = 65_535 - CLUSTER_PORT_OFFSET;

export const ADDRESS_FORM = `host:port, with an IPv6 host in brackets, no wildcard host and a port up to ${HIGHEST_PORT}`;

export function joinAddress(host: string, port: number): string {
  return `${host.includes(":") ? `[${host}]` : host}:${port}`;
}

export function splitAddress(address: string): { host: string; port: number } {
  const colon = address.lastIndexOf(":");
  return { host: address.slice(0, colon), port: Number(address.slice(colon + 1)) };
}

export function isWildcard(address: string): boolean {
  return /^(0\.0\.0\.0|\[[0:]+\]):/.test(address);
}

function isIpv4(host: string): boolean {
  return URL.canParse(`http://${host}`) && new URL(`http://${host}`).hostname === host;
}

/** Nodes compare addresses as text, so each has one spelling. */
export function readAddressWithPort(given: unknown, defaultPort: number): string | undefined {
  const [, host, portText] =
    /^(\w[\w.-]*|\[[\da-f:.]+\])(?::(\d+))?$/.exec(String(given).trim().toLowerCase()) ?? [];
  if (!host || (host.startsWith("[") && !URL.canParse(`http://${host}`))) return undefined;
  // A resolver would fill out a half-typed `10.0.1` to some other machine's address.
  if (/^[\d.]+$/.test(host) && !isIpv4(host)) return undefined;
  const port = Number(portText ?? defaultPort);
  const address = `${host}:${port}`;
  return port >= 1 && port <= HIGHEST_PORT && !isWildcard(address) ? address : undefined;
}

export function readAddress(given: unknown): string | undefined {
  return readAddressWithPort(given, DEFAULT_HTTP_PORT);
}

/** The one node that an operator means by an id or an address. */
export function findNode<Node extends { id: string; address: string }>(
  nodes: readonly Node[],
  name: string,
): Node {
  const found = nodes.filter(({ id, address }) => id === name || address === readAddress(name));
  if (found.length === 1) return found[0] as Node;
  if (found.length > 1) {
    const ids = found.map(({ id }) => id).join(", ");
    throw new ServerError(
      "conflict",
      `several members have the address ${quote(name)}; name one by its id: ${ids}`,
    );
  }
  const addresses = nodes.map(({ address }) => address).join(", ");
  throw new ServerError(
    "not-found",
    `no member has the id or address ${quote(name)}; the members are: ${addresses}`,
  );
}

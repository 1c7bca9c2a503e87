import { resolve } from "node:path";
import type { PortTls } from "../../base/tls.js";
import { type Given, itemsOf, type Kind, refuseToStart, type Setting, setting, text } from "./setting.js";

const PORTS = ["http", "grpc", "cluster"] as const;
type Port = (typeof PORTS)[number];

const portList: Kind<readonly Port[]> = {
  placeholder: "port,…",
  expected: `some of ${PORTS.join(", ")}, joined by commas`,
  read(given): Port[] | undefined {
    const names = itemsOf(String(given).toLowerCase());
    const ports = PORTS.filter((port) => names.includes(port));
    return ports.length === new Set(names).size ? ports : undefined;
  },
};

const file = (description: string): Setting<string | undefined> =>
  setting<string | undefined>({ description, kind: text("file"), default: undefined });

export const TLS_SETTINGS = {
  tlsCert: file("PEM certificate and chain; turns TLS on, and is read again when it changes"),
  tlsKey: file("PEM private key of the certificate"),
  tlsCa: file("PEM authorities that the certificates of other nodes and of clients must come from"),
  tlsPorts: setting<readonly Port[] | undefined>({
    description: `Which of ${PORTS.join(", ")} speak TLS`,
    kind: portList,
    default: undefined,
    defaultText: "all three",
  }),
  tlsMutual: setting<readonly Port[]>({
    description: "Which ports demand a client certificate",
    kind: portList,
    default: [],
  }),
};

type GivenTls = Given<typeof TLS_SETTINGS>;

export type TlsByPort = Partial<Record<Port, PortTls>>;

/** Settings that ask for TLS and would not give it are refused. */
export function resolveTls({ tlsCert, tlsKey, tlsCa, tlsPorts, tlsMutual }: GivenTls): TlsByPort {
  if (!tlsCert && !tlsKey && !tlsCa && !tlsPorts?.length && tlsMutual.length === 0) return {};
  if (!tlsCert || !tlsKey) refuseToStart("TLS needs both --tls-cert and --tls-key");
  const ports = tlsPorts ?? PORTS;
  if (tlsMutual.length > 0 && !tlsCa) refuseToStart("--tls-mutual needs --tls-ca");
  if (tlsMutual.some((port) => !ports.includes(port)))
    refuseToStart("--tls-mutual names a port that --tls-ports leaves out");
  const files = { cert: resolve(tlsCert), key: resolve(tlsKey), ca: tlsCa && resolve(tlsCa) };
  return Object.fromEntries(ports.map((port) => [port, { files, mutual: tlsMutual.includes(port) }]));
}

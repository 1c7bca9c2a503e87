import { lookup } from "node:dns/promises";
import { BlockList, isIPv6 } from "node:net";
import { resolve } from "node:path";
import { quote } from "../../base/errors.js";
import { flagOf } from "../../base/flag.js";
import type { AuthMode } from "../../model/access.js";
import { usableCores, usableMemoryMb } from "../machine.js";
import { choosePorts, type Ports } from "../ports.js";
import { resolveAdvertised } from "./cluster.js";
import { refuseToStart, type Setting } from "./setting.js";
import { type GivenSettings, SETTING_ROWS, SETTINGS } from "./table.js";
import { resolveTls, type TlsByPort } from "./tls.js";

export type ServerOptions = Partial<GivenSettings>;

export type Settings = GivenSettings &
  Ports & {
    tls: TlsByPort;
    auth: AuthMode;
    audit: "on" | "off";
    advertise: string;
    acceptors: number;
    memoryMb: number;
    maxBytesInFlight: number;
  };

const MOST_ACCEPTORS = 8;
/** The least has room for the largest request. Requests still arriving may take as much again on each port. */
const IN_FLIGHT_MB = { share: 1 / 16, least: 40, most: 128 };
const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** `source` is the flag, variable or option to blame. */
export function readSetting(row: Setting<unknown>, given: unknown, source: string): unknown {
  const value = row.kind.read(given);
  if (value !== undefined) return value;
  const shown = row.secret ? "" : `, not ${quote(String(given))}`;
  refuseToStart(`${source} must be ${row.kind.expected}${shown}`);
}

function readOptions(options: ServerOptions): GivenSettings {
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(SETTINGS, name));
  if (unknown !== undefined) refuseToStart(`there is no setting ${quote(unknown)}`);
  return Object.fromEntries(
    SETTING_ROWS.map(([name, row]) => [
      name,
      options[name] === undefined ? row.default : readSetting(row, options[name], name),
    ]),
  ) as GivenSettings;
}

/** Looked up once, so that the address judged to be loopback is the one that is listened on. */
async function resolveHost(host: string): Promise<string> {
  try {
    return (await lookup(host, { verbatim: false })).address;
  } catch (cause) {
    refuseToStart(`${flagOf("host")} ${quote(host)} does not resolve`, { cause });
  }
}

export function defaultAuth(address: string): AuthMode {
  return LOOPBACK.check(address, isIPv6(address) ? "ipv6" : "ipv4") ? "off" : "on";
}

/** With more than a few cores, one is left for the state and Raft threads. */
function defaultAcceptors(): number {
  const cores = usableCores();
  return Math.min(MOST_ACCEPTORS, cores > 3 ? cores - 1 : cores);
}

function defaultBytesInFlight(memoryMb: number, acceptors: number): number {
  const { share, least, most } = IN_FLIGHT_MB;
  return Math.min(most, Math.max(least, Math.floor((memoryMb * share) / acceptors))) * 2 ** 20;
}

export async function resolveSettings(options: ServerOptions): Promise<Settings> {
  const given = readOptions(options);
  const host = await resolveHost(given.host);
  const auth = given.auth ?? defaultAuth(host);
  const tls = resolveTls(given);
  const ports = await choosePorts(host, given);
  const acceptors = given.placement === "single" ? 1 : (given.acceptors ?? defaultAcceptors());
  const memoryMb = given.memoryMb ?? usableMemoryMb();
  return {
    ...given,
    ...ports,
    advertise: resolveAdvertised(given, host, ports.port),
    host,
    dataDir: resolve(given.dataDir),
    auth,
    tls,
    audit: given.audit ?? (auth === "off" ? "off" : "on"),
    acceptors,
    memoryMb,
    maxBytesInFlight: given.maxBytesInFlight ?? defaultBytesInFlight(memoryMb, acceptors),
  };
}

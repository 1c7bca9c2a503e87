import { lookup } from "node:dns/promises";
import { BlockList } from "node:net";
import { resolve } from "node:path";
import { quote, ServerError } from "../../base/errors.js";
import { usableCores, usableMemoryMb } from "../machine.js";
import { choosePorts, type Ports } from "../ports.js";
import { resolveAdvertised } from "./cluster.js";
import type { Setting } from "./setting.js";
import { flagOf, type GivenSettings, SETTING_ROWS, SETTINGS, variableOf } from "./table.js";

export type ServerOptions = Partial<GivenSettings>;

export type Settings = GivenSettings &
  Ports & { auth: "off"; advertise: string; acceptors: number; memoryMb: number };

const MOST_ACCEPTORS = 8;
const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** `source` is the flag, variable or option to blame. */
export function readSetting(row: Setting<unknown>, given: unknown, source: string): unknown {
  const value = row.kind.read(given);
  if (value !== undefined) return value;
  const shown = row.secret ? "" : `, not ${quote(String(given))}`;
  throw new ServerError("cannot-start", `${source} must be ${row.kind.expected}${shown}`);
}

function readOptions(options: ServerOptions): GivenSettings {
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(SETTINGS, name));
  if (unknown !== undefined) throw new ServerError("cannot-start", `there is no setting ${quote(unknown)}`);
  return Object.fromEntries(
    SETTING_ROWS.map(([name, row]) => [
      name,
      options[name] === undefined ? row.default : readSetting(row, options[name], name),
    ]),
  ) as GivenSettings;
}

/** Looked up once, so that the address judged to be loopback is the one that is listened on. */
async function resolveHost(host: string): Promise<{ address: string; loopback: boolean }> {
  try {
    const { address, family } = await lookup(host, { verbatim: false });
    return { address, loopback: LOOPBACK.check(address, family === 6 ? "ipv6" : "ipv4") };
  } catch (cause) {
    throw new ServerError("cannot-start", `${flagOf("host")} ${quote(host)} does not resolve`, { cause });
  }
}

/** With more than a few cores, one is left for the state and Raft threads. */
function defaultAcceptors(): number {
  const cores = usableCores();
  return Math.min(MOST_ACCEPTORS, cores > 3 ? cores - 1 : cores);
}

export async function resolveSettings(options: ServerOptions): Promise<Settings> {
  const given = readOptions(options);
  const host = await resolveHost(given.host);
  if (given.auth === undefined && !host.loopback) {
    throw new ServerError(
      "cannot-start",
      `${flagOf("host")} ${quote(given.host)} is not loopback, and this release has no login: to serve anyone who can reach it, give --auth off (${variableOf("auth")}=off)`,
    );
  }
  if (given.auth !== undefined && given.auth !== "off") {
    throw new ServerError(
      "cannot-start",
      `--auth ${given.auth} needs login, which this release does not have`,
    );
  }
  const ports = await choosePorts(host.address, given);
  return {
    ...given,
    ...ports,
    advertise: resolveAdvertised(given, host.address, ports.port),
    host: host.address,
    dataDir: resolve(given.dataDir),
    auth: "off",
    acceptors: given.placement === "single" ? 1 : (given.acceptors ?? defaultAcceptors()),
    memoryMb: given.memoryMb ?? usableMemoryMb(),
  };
}

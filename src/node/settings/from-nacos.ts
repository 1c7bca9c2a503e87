import { existsSync, readFileSync } from "node:fs";
import { hostname } from "node:os";
import { dirname, join } from "node:path";
import { flagOf } from "../../base/flag.js";
import { joinAddress, readAddressWithPort, splitAddress } from "../../model/node-address.js";
import { DEFAULT_HTTP_PORT } from "../../model/ports.js";
import { readSetting, type ServerOptions } from "./resolve.js";
import { itemsOf, refuseToStart, type Setting } from "./setting.js";
import { SETTINGS, type SettingName, variableOf } from "./table.js";

/* Nacos's application.properties and the variables of its container image, as our settings. */

/** Each of Nacos's settings that we read, by its names in the order in which they win. */
const NAMES = {
  port: "NACOS_APPLICATION_PORT nacos.server.main.port server.port",
  host: "server.address",
  contextPath:
    "SERVER_SERVLET_CONTEXTPATH nacos.server.contextPath server.servlet.contextPath server.contextPath",
  tokenTtlSeconds:
    "NACOS_AUTH_TOKEN_EXPIRE_SECONDS nacos.core.auth.plugin.nacos.token.expire.seconds nacos.core.auth.default.token.expire.seconds",
  emptyServiceMs: "nacos.naming.clean.empty-service.expired-time",
  overrideExpiryMs: "nacos.naming.clean.expired-metadata.expired-time",
  auth: "NACOS_AUTH_ENABLE nacos.core.auth.enabled",
  key: "NACOS_AUTH_TOKEN nacos.core.auth.plugin.nacos.token.secret.key nacos.core.auth.default.token.secret.key",
  standalone: "MODE nacos.standalone",
  ip: "NACOS_SERVER_IP nacos.server.ip nacos.inetutils.ip-address",
  byHostName: "PREFER_HOST_MODE nacos.preferHostnameOverIp nacos.inetutils.prefer-hostname-over-ip",
  members: "NACOS_SERVERS MEMBER_LIST nacos.member.list",
  lookup: "nacos.core.member.lookup.type",
  serverDomain: "address_server_domain address.server.domain",
  serverPort: "address_server_port address.server.port",
  serverPath: "address_server_url address.server.url",
};
const AS_THEY_ARE = [
  "port",
  "host",
  "contextPath",
  "tokenTtlSeconds",
  "emptyServiceMs",
  "overrideExpiryMs",
] as const;
const MEMBER_SOURCES = ["members", "clusterConf", "addressServer", "membersDns"] as const;

const NACOS_VARIABLE =
  /^(?:NACOS_|MYSQL_(?:SERVICE_|DATABASE_NUM$)|JVM_(?:X|M)|SPRING_(?:DATASOURCE|SQL_INIT)_PLATFORM$|(?:EMBEDDED_STORAGE|FUNCTION_MODE|TOMCAT_ACCESSLOG_ENABLED)$)/;
/** Kubernetes sets these for every Service in the namespace, such as one named `nacos`. */
const SERVICE_LINK = /^NACOS_(?:\w+_)?(?:SERVICE_(?:HOST|PORT\w*)=|PORT_\d+_\w+=|PORT=tcp:)/;

const NO_COUNTERPART = "Muster has no such setting";
const REASONS: [RegExp, string][] = [
  [/^(?:db\.|mysql_|spring[._](?:datasource|sql)|embedded_storage)/i, "Muster has no database"],
  [/auth[._](?:server\.)?identity/i, `nodes know each other by ${variableOf("clusterSecret")}`],
  [/^nacos\.config\.retention/i, "set it while running, with PUT /v3/muster/config/retention"],
  [/^nacos\.naming\.expireInstance/i, "set it while running, with the switch expireInstance"],
  [/^nacos\.(?:prometheus\.metrics|core\.param\.check)\.enabled/i, "it is always on"],
];

interface Entry {
  name: string;
  value: string;
}

export interface FromNacos {
  options: ServerOptions;
  /** Each name that took effect, with the setting that it gave. */
  used: string[];
  /** Names, by the reason. Never a value. */
  ignored: Map<string, string[]>;
}

/** Spring takes `contextPath` and `context-path` for the same. */
const relaxed = (name: string): string =>
  name.includes(".") ? name.toLowerCase().replace(/[-_]/g, "") : name;
const isOn = (entry: Entry | undefined): boolean =>
  /^(?:true|on|yes|1|standalone|hostname)$/i.test(entry?.value ?? "");

async function propertiesIn(file: string, variables: NodeJS.ProcessEnv): Promise<Entry[]> {
  const { parseLines } = await import("dot-properties");
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(file));
  } catch (cause) {
    refuseToStart(`--nacos-properties cannot be read: ${(cause as Error).message}`, {
      cause,
    });
  }
  // A stray line, which may be part of a secret, reads as a name without dots.
  const pairs = parseLines(text).filter(
    (line) => Array.isArray(line) && /^[\w-]+(?:\.[\w[\]-]+)+$/.test(line[0] ?? ""),
  );
  const properties = new Map(pairs as [string, string][]);
  if (properties.size === 0) refuseToStart(`--nacos-properties ${file} holds no properties in UTF-8`);
  const fill = (_all: string, name: string, fallback = ""): string =>
    variables[name] || properties.get(name) || fallback;
  return Array.from(properties, ([name, value]) => ({
    name,
    value: value.replace(/\$\{([^:{}]+)(?::([^{}]*))?\}/g, fill).trim(),
  }));
}

/** Whatever is not taken from here is ignored, and is named. */
class Mapping implements FromNacos {
  readonly options: Record<string, unknown>;
  readonly used: string[] = [];
  readonly ignored = new Map<string, string[]>();
  readonly #left: Map<string, Entry>;

  constructor(
    private readonly own: ServerOptions,
    entries: Entry[],
  ) {
    this.options = { ...own };
    this.#left = new Map(entries.filter(({ value }) => value).map((entry) => [relaxed(entry.name), entry]));
  }

  take(names: string): Entry | undefined {
    const [first, ...others] = names.split(" ").flatMap((name) => this.#left.get(relaxed(name)) ?? []);
    for (const name of names.split(" ")) this.#left.delete(relaxed(name));
    for (const other of others) if (other.value !== first?.value) this.ignore(other, `${first?.name} is set`);
    return first;
  }

  set(setting: SettingName, from: Entry | undefined, value: unknown = from?.value): void {
    if (!from) return;
    const row = SETTINGS[setting] as Setting<unknown>;
    const ours = row.secret ? variableOf(setting) : flagOf(setting);
    if (this.own[setting] === undefined) {
      this.options[setting] = readSetting(row, value, from.name);
      this.used.push(`${from.name} as ${ours}`);
    } else this.ignore(from, `${ours} is given`);
  }

  ignore(entry: Entry | undefined, reason: string): void {
    if (entry) this.ignored.set(reason, [...(this.ignored.get(reason) ?? []), entry.name]);
  }

  ignoreTheRest(): void {
    for (const entry of this.#left.values())
      this.ignore(entry, REASONS.find(([names]) => names.test(entry.name))?.[1] ?? NO_COUNTERPART);
  }
}

function mapLogin(mapping: Mapping): void {
  const [auth, key] = [mapping.take(NAMES.auth), mapping.take(NAMES.key)];
  if (isOn(auth)) mapping.set("auth", auth, "on");
  else mapping.ignore(auth, `only ${flagOf("auth")} off turns login off`);
  // A file that is carried over stays for good, and with it whoever can log in to Nacos would have a way in.
  mapping.ignore(key, `only ${variableOf("nacosTokenKey")} lets Nacos's tokens in`);
}

/** Returns the members, where Nacos's settings list them. */
function mapMembers(mapping: Mapping, port: number, file: string | undefined): string[] {
  const [standalone, members, lookup, domain, serverPort, path] = (
    ["standalone", "members", "lookup", "serverDomain", "serverPort", "serverPath"] as const
  ).map((name) => mapping.take(NAMES[name]));
  const clusterConf = file && join(dirname(file), "cluster.conf");
  const conf =
    clusterConf && existsSync(clusterConf) ? { name: "cluster.conf", value: clusterConf } : undefined;
  const ignoreOthers = (kept: Entry | undefined, reason: string): void => {
    for (const entry of [members, conf]) if (entry !== kept) mapping.ignore(entry, reason);
    if (kept && kept === domain) return;
    for (const entry of [domain, serverPort, path]) mapping.ignore(entry, reason);
  };
  const ours = MEMBER_SOURCES.find((name) => mapping.options[name] !== undefined);
  if (ours || isOn(standalone)) {
    ignoreOthers(undefined, ours ? `${flagOf(ours)} is given` : `${standalone?.name} says standalone`);
    if (ours && isOn(standalone)) mapping.ignore(standalone, `${flagOf(ours)} is given`);
    return [];
  }
  const asksServer = lookup?.value.toLowerCase() === "address-server";
  if (asksServer && !domain) refuseToStart(`${lookup.name} needs address.server.domain`);
  // Nacos reads its list only where there is no cluster.conf, and its image writes that from NACOS_SERVERS.
  const listed = members?.name === "NACOS_SERVERS" ? members : (conf ?? members);
  const source = asksServer ? domain : (listed ?? domain);
  // Each node would run by itself, with configs of its own.
  if (standalone && !source)
    refuseToStart(
      `${standalone.name}=${standalone.value} asks for a cluster, but nothing names its members: give ${flagOf("members")} or ${flagOf("membersDns")}, or MODE=standalone`,
    );
  ignoreOthers(source, source ? `${source.name} gives the members` : "no address server is named");
  if (source === conf) mapping.set("clusterConf", conf);
  else if (source === domain) {
    const url = `http://${domain?.value}:${serverPort?.value ?? 8080}${path?.value ?? "/nacos/serverlist"}`;
    mapping.set("addressServer", domain, url);
  } else {
    // An item may end in `?raft_port=…`, and without a port has this node's.
    const items = itemsOf(members?.value ?? "").map((item) => item.replace(/\?.*/, ""));
    mapping.set(
      "members",
      members,
      items.map((item) => readAddressWithPort(item, port) ?? item),
    );
    return mapping.options.members as string[];
  }
  return [];
}

function mapAdvertised(mapping: Mapping, port: number, members: string[]): void {
  const [ip, byHostName] = [mapping.take(NAMES.ip), mapping.take(NAMES.byHostName)];
  if (ip) mapping.set("advertise", ip, joinAddress(ip.value, port));
  if (ip && isOn(byHostName)) mapping.ignore(byHostName, `${ip.name} is set`);
  if (ip || !isOn(byHostName)) return;
  // In a StatefulSet the list has each pod's full name, and the pod knows only its first part.
  const own = hostname().toLowerCase();
  const listed = members
    .map((member) => splitAddress(member).host)
    .find((host) => host.startsWith(`${own}.`));
  mapping.set("advertise", byHostName, joinAddress(listed ?? own, port));
}

/** Our own flags and variables win, then Nacos's variables, then its file. */
export async function withNacosSettings(
  own: ServerOptions,
  variables: NodeJS.ProcessEnv,
  file: string | undefined,
): Promise<FromNacos> {
  const known = new Set(Object.values(NAMES).flatMap((names) => names.split(" ")));
  const entries = Object.entries(variables)
    .map(([name, value = ""]) => ({ name, value: value.trim() }))
    .filter(({ name, value }) => !SERVICE_LINK.test(`${name}=${value}`))
    .filter(({ name }) => known.has(name) || NACOS_VARIABLE.test(name))
    // Other programs have a MODE too.
    .filter(({ name, value }) => name !== "MODE" || /^(?:standalone|cluster)$/i.test(value));
  const mapping = new Mapping(own, [...entries, ...(file ? await propertiesIn(file, variables) : [])]);
  for (const name of AS_THEY_ARE) mapping.set(name, mapping.take(NAMES[name]));
  mapLogin(mapping);
  const port = (mapping.options.port as number | undefined) ?? DEFAULT_HTTP_PORT;
  mapAdvertised(mapping, port, mapMembers(mapping, port, file));
  mapping.ignoreTheRest();
  return mapping;
}

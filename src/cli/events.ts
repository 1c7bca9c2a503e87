import { setTimeout as sleep } from "node:timers/promises";
import { Command, InvalidArgumentError, Option } from "commander";
import type { EventsAdmin } from "../client/admin/events.js";
import {
  EVENT_TYPES,
  EVENTS_PER_PAGE,
  type EventFilter,
  type EventPage,
  type EventType,
  type HistoryEvent,
} from "../model/events.js";
import { adminOf, table, withAdminFlags } from "./admin.js";
import {
  EXIT,
  exitCodeOf,
  type Flags,
  parseDuration,
  printJson,
  printList,
  type ScopedFlags,
  scopedVerb,
  warnUnanswered,
} from "./everyday.js";

interface Endpoint {
  ip: string;
  port?: number;
}

interface EventFlags extends Flags, Pick<EventFilter, "namespace" | "group" | "service" | "user"> {
  config?: string;
  instance?: Endpoint;
  client?: string;
  type?: EventType[];
  since?: number;
  until?: number;
  limit: number;
  follow?: boolean;
}

const POLL_MS = 1000;
/** An event may turn up with a time this far back, from a node that was slow or whose clock is behind. */
const OVERLAP_MS = 5000;
/** In one poll. Past this a terminal is of no use, and memory would grow without bound. */
const MOST_FOLLOWED = 20_000;

function parseTime(text: string): number {
  if (!/^\d{4}-\d\d-\d\d/.test(text)) return Math.max(0, Date.now() - parseDuration(text));
  const atMs = Date.parse(text);
  if (Number.isNaN(atMs)) throw new InvalidArgumentError("Give a time such as 2027-01-31T03:00:00Z.");
  return atMs;
}

function parseEndpoint(text: string): Endpoint {
  const [, bracketed, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(text) ?? [];
  return port ? { ip: (bracketed ?? plain) as string, port: Number(port) } : { ip: text };
}

function parseInstance(text: string): Required<Endpoint> {
  const { ip, port } = parseEndpoint(text);
  if (port === undefined) throw new InvalidArgumentError("Give ip:port, or [ip]:port for IPv6.");
  return { ip, port };
}

function parseTypes(text: string, earlier: EventType[] = []): EventType[] {
  const types = text
    .split(",")
    .map((given) => EVENT_TYPES.find((type) => type === given.trim().toLowerCase()));
  if (types.includes(undefined)) throw new InvalidArgumentError(`The types are ${EVENT_TYPES.join(", ")}.`);
  return [...earlier, ...(types as EventType[])];
}

function parseLimit(text: string): number {
  if (!/^[1-9]\d{0,5}$/.test(text)) throw new InvalidArgumentError("Give a whole number from 1 to 999999.");
  return Number(text);
}

function filterOf(flags: EventFlags): EventFilter {
  const { namespace, group, service, user, config, instance, client, type, since, until } = flags;
  const named = { namespace, group, service, dataId: config, ...instance, clientId: client, user };
  return { ...named, types: type, sinceMs: since, untilMs: until };
}

/** The newest `limit` events. */
async function collect(
  admin: EventsAdmin,
  filter: EventFilter,
  limit: number,
): Promise<Omit<EventPage, "next">> {
  const events: HistoryEvent[] = [];
  const unanswered = new Set<string>();
  let cursor: string | undefined;
  let searchedAtMs: number | undefined;
  do {
    const page = await admin.list({
      ...filter,
      cursor,
      limit: Math.min(limit - events.length, EVENTS_PER_PAGE.most),
    });
    searchedAtMs ??= page.searchedAtMs;
    events.push(...page.events);
    for (const address of page.unanswered) unanswered.add(address);
    cursor = page.next ?? undefined;
  } while (cursor && events.length < limit);
  return { events, unanswered: [...unanswered], searchedAtMs };
}

const COLUMNS = {
  TIME: ({ atMs }: HistoryEvent): string => new Date(atMs).toISOString(),
  NODE: ({ nodes }: HistoryEvent): string => nodes.join(),
  TYPE: ({ type }: HistoryEvent): string => type.padEnd("unsubscribe".length),
  EVENT: ({ summary }: HistoryEvent): string => summary,
};

async function follow(flags: EventFlags): Promise<never> {
  const admin = adminOf(flags).events;
  const filter = filterOf(flags);
  const shown = new Map<string, number>();
  let page = await collect(admin, filter, flags.limit);
  // What the first page left out stays left out.
  const oldestId = page.events.length === flags.limit ? (page.events.at(-1) as HistoryEvent).id : "";
  let sinceMs = filter.sinceMs ?? 0;
  let silent = "";
  for (;;) {
    if (page.unanswered.join() !== silent) warnUnanswered(page.unanswered);
    silent = page.unanswered.join();
    for (const event of page.events.toReversed()) {
      if (shown.has(event.id) || event.id < oldestId) continue;
      shown.set(event.id, event.atMs);
      console.log(
        flags.json ? JSON.stringify(event) : table([Object.values(COLUMNS).map((cell) => cell(event))]),
      );
    }
    sinceMs = Math.max(sinceMs, page.searchedAtMs - OVERLAP_MS);
    for (const [id, atMs] of shown) if (atMs < sinceMs) shown.delete(id);
    await sleep(POLL_MS);
    try {
      page = await collect(admin, { ...filter, sinceMs }, MOST_FOLLOWED);
      if (page.events.length === MOST_FOLLOWED)
        console.error("muster: too many events to follow; some may be left out");
    } catch (error) {
      if (exitCodeOf(error) !== EXIT.unreachable) throw error;
      page = { events: [], unanswered: [flags.address], searchedAtMs: 0 };
    }
  }
}

async function list(flags: EventFlags): Promise<void> {
  if (flags.follow) return follow(flags);
  const { events, unanswered } = await collect(adminOf(flags).events, filterOf(flags), flags.limit);
  printList(flags, events, COLUMNS);
  warnUnanswered(unanswered);
  if (unanswered.length > 0) process.exitCode = EXIT.partial;
  else if (events.length === 0) process.exitCode = EXIT.notFound;
}

async function why(name: string, instance: Required<Endpoint>, flags: ScopedFlags): Promise<void> {
  const story = await adminOf(flags).events.why(
    { namespace: flags.namespace, group: flags.group, name },
    instance,
  );
  if (flags.json) printJson(story);
  else console.log(table(story.verdict.split("\n").map((line) => [line])));
  if (!flags.json && story.events.length > 0) {
    console.log();
    printList(flags, story.events, COLUMNS);
  }
  warnUnanswered(story.unanswered);
  if (story.state === "gone" && story.events.length === 0)
    process.exitCode = story.unanswered.length > 0 ? EXIT.partial : EXIT.notFound;
}

export function eventsCommand(): Command {
  const events = new Command("events").description("search the cluster's history and audit trail");
  withAdminFlags(events.command("list", { isDefault: true }).description("show events, newest first"))
    .option("--json", "print JSON; with --follow, one event a line")
    .option("-n, --namespace <id>", "only in this namespace")
    .option("-g, --group <name>", "only in this group")
    .option("--service <name>", "only of this service")
    .option("--config <dataId>", "only of this config")
    .option("--instance <ip[:port]>", "only of this address", parseEndpoint)
    .option("--client <id>", "only of this client")
    .option("--user <name>", "only what this user did")
    .option("--type <types>", `only these, with commas between: ${EVENT_TYPES.join(", ")}`, parseTypes)
    .option("--since <time>", "a time in ISO 8601, or how long ago, such as 10m", parseTime)
    .option("--until <time>", "as --since", parseTime)
    .option("--limit <count>", "the most to show", parseLimit, EVENTS_PER_PAGE.usual)
    .addOption(
      new Option("-f, --follow", "show them oldest first, and go on with new ones").conflicts("until"),
    )
    .action(list);
  scopedVerb(events, "why", "tell whether an instance is listed, and why it went")
    .argument("<service>")
    .argument("<ip:port>", "the instance", parseInstance)
    .action(why);
  return events;
}

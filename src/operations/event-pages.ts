import type { Grant } from "../model/access-grants.js";
import type { Coverage } from "../model/event-shelves.js";
import { summaryOf } from "../model/event-words.js";
import { EVENTS_PER_PAGE, type EventPage, type EventQuery, type HistoryEvent } from "../model/events.js";
import type { NodeId } from "../model/member.js";
import { EVENT_COVERAGE, EVENT_SEARCH, type Finding, type FoundEvent, newestFirst } from "./event-scan.js";
import { askMembers, membersAndSelf } from "./node-questions.js";
import type { Services } from "./services.js";

/** Two nodes' records of one happening are at most this far apart. */
const TWINS_WITHIN_MS = 10_000;

/** Equal for the records that several nodes make of one happening. */
function happeningOf(event: FoundEvent): string {
  if (event.type === "config") return JSON.stringify([event.config, event.change, event.gray, event.md5]);
  if (!("source" in event)) return event.id;
  const { type, service, clientId, ip, port, cluster } = event;
  const what = "reason" in event ? [event.reason, event.registeredAtMs] : "healthy" in event && event.healthy;
  return JSON.stringify([type, service, clientId, ip, port, cluster, what]);
}

/** Joins the nodes' findings as far down as all of them reach. */
export function joinFindings(
  findings: [address: string, Finding][],
  limit: number,
  addressOf: (node: NodeId) => string,
): Pick<EventPage, "events" | "next"> {
  const horizon = findings.reduce(
    (latest, [, { horizon = "" }]) => (horizon > latest ? horizon : latest),
    "",
  );
  const records = findings
    .flatMap(([address, { events }]) => events.map((event) => ({ id: event.id, address, event })))
    .filter(({ id }) => id >= horizon)
    .sort(newestFirst);
  const events: HistoryEvent[] = [];
  const alike = new Map<string, HistoryEvent[]>();
  let next = horizon || null;
  for (const [at, { id, address, event }] of records.entries()) {
    const happening = happeningOf(event);
    const others = alike.get(happening) ?? [];
    const twin = others.find(
      ({ nodes, atMs }) => !nodes.includes(address) && atMs - event.atMs < TWINS_WITHIN_MS,
    );
    if (twin) {
      // The earliest record names it, so that its id stays the same as later ones come in.
      Object.assign(twin, { id, atMs: event.atMs, nodes: [...twin.nodes, address].sort() });
    } else if (events.length === limit) {
      next = records[at - 1]?.id ?? null;
      break;
    } else {
      const shown = { ...event, nodes: [address], summary: summaryOf(event, addressOf) };
      events.push(shown);
      alike.set(happening, [...others, shown]);
    }
  }
  return { events: events.sort(newestFirst), next };
}

export type PageReader = (query: EventQuery, grants?: readonly Grant[]) => Promise<EventPage>;

/** Has every node write what it has recorded. A node that does not answer that is not waited for again. */
export async function openHistory(services: Services): Promise<PageReader> {
  const searchedAtMs = services.clock.wallMs();
  const members = membersAndSelf(services);
  const spans = await askMembers(services, members, EVENT_COVERAGE, null);
  const answering = members.filter((_member, at) => spans[at]);
  const coverage = members.flatMap(({ id }, at): [NodeId, Coverage[]][] =>
    spans[at] ? [[id, spans[at]]] : [],
  );
  const addressOf = (node: NodeId): string => members.find(({ id }) => id === node)?.address ?? node;

  return async ({ limit = EVENTS_PER_PAGE.usual, cursor, ...filter }, grants) => {
    const search = { filter, before: cursor, limit, grants, coverage };
    const answers = await askMembers(services, answering, EVENT_SEARCH, search);
    const findings = answering.flatMap(({ address }, at): [string, Finding][] =>
      answers[at] ? [[address, answers[at]]] : [],
    );
    const unanswered = members
      .map(({ address }) => address)
      .filter((address) => !findings.some(([answered]) => answered === address));
    return { ...joinFindings(findings, limit, addressOf), unanswered, searchedAtMs };
  };
}

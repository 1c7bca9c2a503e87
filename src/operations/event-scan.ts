import { setImmediate as nextTurn } from "node:timers/promises";
import { Unpackr } from "msgpackr";
import { z } from "zod";
import { ServerError } from "../base/errors.js";
import { allowsOf, type Grant } from "../model/access-grants.js";
import { claimToSee, matches, textsOf } from "../model/event-matching.js";
import {
  type Coverage,
  isHearsay,
  type Segment,
  type Shelf,
  shelvesHolding,
} from "../model/event-shelves.js";
import { EVENT_TYPES, EVENTS_PER_PAGE, type EventFilter } from "../model/events.js";
import type { NodeId } from "../model/member.js";
import type { TraceEvent, TraceFacts } from "../model/trace.js";
import { EVENTS } from "../runtime/protocols/events.js";
import { STAMPS_PER_MS } from "../runtime/recorder.js";
import { wholeNumber } from "./fields.js";
import type { NodeQuestion } from "./node-questions.js";
import type { Services } from "./services.js";

/* The search of one node's own history. */

export interface Search {
  filter: EventFilter;
  /** Only events whose ids sort before this. */
  before: string | undefined;
  limit: number;
  /** Unset for a caller from whom nothing is hidden. */
  grants: readonly Grant[] | undefined;
  /** Of all the nodes that take part. */
  coverage: [NodeId, Coverage[]][];
}

export type FoundEvent = TraceEvent & { id: string };

export interface Finding {
  /** Newest first. */
  events: FoundEvent[];
  /** Set if there may be more, all with ids that sort before this. */
  horizon: string | undefined;
}

const TIME_DIGITS = 14;
/** Well within the time that the asker waits. What is left is for the next page. */
const SCAN_MS = 1000;
const ANSWER_CHARACTERS = 2 ** 20;
const MOST_SCANS = 8;
/** A peer is found to be out of touch within this long. */
const NOTICED_WITHIN_MS = 10_000;
/** Each event found is held against them. */
const MOST_ABSENCES = 1000;

const unpackr = new Unpackr({ useRecords: true });
let scans = 0;

const firstIdAt = (atMs: number): string => String(atMs).padStart(TIME_DIGITS, "0");
const timeOf = (id: string): number => Number(id.slice(0, TIME_DIGITS));
export const newestFirst = (a: { id: string }, b: { id: string }): number => (a.id < b.id ? 1 : -1);

function* eventsIn(packed: Uint8Array): Generator<[stamp: number, facts: TraceFacts, thread: string]> {
  const [thread, items] = unpackr.unpack(packed) as [string, unknown[]];
  for (let at = 0; at < items.length; at += 2)
    yield [items[at] as number, items[at + 1] as TraceFacts, thread];
}

/** A time in which this node was out of touch with a peer. The peer heard of that time late, or by a snapshot, or never. */
interface Absence {
  peerId: NodeId;
  fromMs: number;
  toMs: number;
}

async function absencesIn(segments: Segment[]): Promise<Absence[]> {
  const { readSegment } = await import("../storage/event-segments.js");
  const absences: Absence[] = [];
  const open = new Map<NodeId, Absence>();
  for (const { path } of segments) {
    for (const { packed } of (await readSegment(path)).batches) {
      for (const [stamp, facts] of eventsIn(packed)) {
        if (facts.type !== "node") continue;
        const { peerId, change } = facts;
        // One without a peer is a start or a stop, which ends them all.
        for (const absence of open.values()) {
          if (peerId !== undefined && peerId !== absence.peerId) continue;
          absence.toMs = stamp;
          open.delete(absence.peerId);
        }
        if (change !== "peer-lost" || peerId === undefined) continue;
        const absence = { peerId, fromMs: stamp - NOTICED_WITHIN_MS, toMs: Number.POSITIVE_INFINITY };
        absences.push(absence);
        open.set(peerId, absence);
      }
    }
  }
  return absences.slice(-MOST_ABSENCES);
}

/** Of what every node hears, the owner's record counts, and failing that the record of the first node by id that was in touch. */
function isToldByAnother(
  self: NodeId,
  { coverage }: Search,
  absences: Absence[],
  shelf: Shelf,
  atMs: number,
  facts: TraceFacts,
): boolean {
  if (!isHearsay(facts)) return false;
  const owner = "owner" in facts && facts.owner !== self ? facts.owner : undefined;
  const wasAway = (node: NodeId): boolean =>
    absences.some(({ peerId, fromMs, toMs }) => peerId === node && fromMs <= atMs && atMs <= toMs);
  return coverage.some(
    ([node, spans]) =>
      (node === owner || (node < self && !wasAway(node))) &&
      spans.some(([covered, fromMs, toMs]) => covered === shelf && fromMs <= atMs && atMs <= toMs),
  );
}

function withinLimits(events: FoundEvent[], limit: number, horizon: string | undefined): Finding {
  let characters = 0;
  const kept = events
    .sort(newestFirst)
    .slice(0, limit)
    .filter((event) => {
      const hasRoom = characters < ANSWER_CHARACTERS && event.id >= (horizon ?? "");
      characters += JSON.stringify(event).length;
      return hasRoom;
    });
  const isCut = (events[kept.length]?.id ?? "") > (horizon ?? "");
  return { events: kept, horizon: isCut ? kept.at(-1)?.id : horizon };
}

/** Decodes one batch in a turn, so that the thread goes on serving. */
async function scan(search: Search, { office, consensus, clock, log }: Services): Promise<Finding> {
  const { readSegment } = await import("../storage/event-segments.js");
  const { filter, before, limit } = search;
  const self = consensus.view?.nodeId ?? "";
  const allows = allowsOf(search.grants);
  const texts = textsOf(filter);
  const untilMs = Math.min(
    filter.untilMs ?? Number.POSITIVE_INFINITY,
    before ? timeOf(before) : Number.POSITIVE_INFINITY,
  );
  const deadlineMs = clock.monotonicMs() + SCAN_MS;
  const history = office.mailbox(EVENTS);
  const segments = await history.ask("segments", shelvesHolding(filter.types ?? EVENT_TYPES));
  const isFirst = search.coverage.every(([node]) => node >= self);
  const absences = isFirst ? [] : await absencesIn(await history.ask("segments", ["nodes"]));
  const found: FoundEvent[] = [];
  /** Rises once more than a page is found. */
  let floorMs = filter.sinceMs ?? 0;

  for (const { path, shelf, firstMs, lastMs, keptFromMs } of segments.sort((a, b) => b.lastMs - a.lastMs)) {
    if (lastMs < floorMs) break;
    if (firstMs > untilMs) continue;
    if (clock.monotonicMs() > deadlineMs && lastMs + 1 < untilMs)
      return withinLimits(found, limit, firstIdAt(lastMs + 1));
    const { batches, fault } = await readSegment(path);
    if (fault) log.warn({ file: path, reason: fault }, "left part of the history of events out of a search");
    for (const batch of batches.reverse()) {
      const fromMs = Math.max(floorMs, keptFromMs);
      if (batch.lastMs < fromMs || batch.firstMs > untilMs) continue;
      if (!texts.every((text) => (batch.packed as Buffer).includes(text))) continue;
      for (const [stamp, facts, thread] of eventsIn(batch.packed)) {
        const atMs = Math.floor(stamp);
        if (atMs < fromMs || atMs > untilMs || !matches(filter, facts) || !allows(claimToSee(facts)))
          continue;
        const ordinal = String((stamp - atMs) * STAMPS_PER_MS).padStart(4, "0");
        const id = `${firstIdAt(atMs)}-${ordinal}-${self}-${thread}`;
        if ((!before || id < before) && !isToldByAnother(self, search, absences, shelf, atMs, facts))
          found.push({ ...facts, atMs, id });
      }
      if (found.length > limit) {
        found.sort(newestFirst).length = limit + 1;
        floorMs = (found[limit] as FoundEvent).atMs;
      }
      await nextTurn();
    }
  }
  return withinLimits(found, limit, undefined);
}

export const EVENT_COVERAGE: NodeQuestion<null, Coverage[]> = {
  name: "event-coverage",
  answer: (_nothing, { office }) => office.mailbox(EVENTS).ask("settle", undefined),
};

export const EVENT_SEARCH: NodeQuestion<Search, Finding> = {
  name: "event-search",
  data: z.object({
    filter: z
      .object({ types: z.array(z.string()).optional() })
      .catchall(z.string().or(z.number()).optional()),
    before: z.string().optional(),
    limit: wholeNumber(1, EVENTS_PER_PAGE.most),
    grants: z.array(z.object({ resource: z.string(), action: z.string() })).optional(),
    coverage: z.array(
      z.tuple([
        z.string(),
        z.array(z.tuple([z.string(), z.number(), z.number().or(z.literal(Number.POSITIVE_INFINITY))])),
      ]),
    ),
  }),
  async answer(search, services) {
    if (scans === MOST_SCANS)
      throw new ServerError("overloaded", "too many searches of the history are in progress; retry shortly");
    scans++;
    try {
      return await scan(search, services);
    } finally {
      scans--;
    }
  },
};

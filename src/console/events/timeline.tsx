import { Button, Group } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { EventFilter, HistoryEvent } from "../../model/events.js";
import { admin, useLive } from "../shared/api.js";
import { formatAddress, formatTime } from "../shared/format.js";
import { Empty, Loaded, Status, Warning } from "../shared/page.js";
import { type Column, Rows } from "../shared/table.js";
import { useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { removals, words } from "./words.js";

const EVENTS_PER_PAGE = 50;
/** Every node searches its records each time. */
const AGAIN_MS = 4000;

interface EventListProps {
  filter: EventFilter;
  /** How far to look back. */
  withinMs?: number | undefined;
  emptyHint: string;
  /** After the time. */
  columns: Column<HistoryEvent>[];
}

/** Newest first, a page at a time. */
export function EventList({ filter, withinMs, emptyHint, columns }: EventListProps): ReactNode {
  const { get, refine } = useView();
  const cursor = get("cursor") || undefined;
  const page = useLive(
    ["events", filter, withinMs, cursor],
    () =>
      admin.events.list({
        ...filter,
        cursor,
        limit: EVENTS_PER_PAGE,
        sinceMs: withinMs && Date.now() - withinMs,
      }),
    AGAIN_MS,
  );
  const time: Column<HistoryEvent> = {
    title: common.time,
    width: 180,
    cell: ({ atMs }) => (
      <span className="dimmed nowrap" title={new Date(atMs).toISOString()}>
        {formatTime(atMs)}
      </span>
    ),
  };
  return (
    <Loaded query={page}>
      {({ events, next, unanswered }) => (
        <>
          {unanswered.length > 0 && <Warning>{words.unanswered(unanswered.join(", "))}</Warning>}
          {events.length > 0 ? (
            <Rows rows={events} keyOf={({ id }) => id} columns={[time, ...columns]} />
          ) : (
            <Empty icon={IconHistory} title={words.noEvents} hint={next ? words.lookFurther : emptyHint} />
          )}
          {(cursor || next) && (
            <Group justify="flex-end" gap="xs">
              <Button size="xs" variant="default" disabled={!cursor} onClick={() => refine({})}>
                {words.newest}
              </Button>
              <Button
                size="xs"
                variant="default"
                disabled={!next}
                onClick={() => refine({ cursor: next ?? undefined })}
              >
                {words.older}
              </Button>
            </Group>
          )}
        </>
      )}
    </Loaded>
  );
}

function tell(event: HistoryEvent): { color: string; what: string; who?: string; why?: string } {
  switch (event.type) {
    case "register":
      return { color: "teal", what: words.register, who: formatAddress(event), why: words[event.kind] };
    case "deregister": {
      const notes = [
        removals[event.reason],
        event.ownerVanished && words.ownerVanished,
        event.stillListed && words.stillListed,
      ];
      const color = event.reason === "deregistered" || event.stillListed ? "gray" : "orange";
      return {
        color,
        what: words.deregister,
        who: formatAddress(event),
        why: notes.filter(Boolean).join(" "),
      };
    }
    case "health": {
      const { healthy, kind } = event;
      const causes = {
        connection: words.reported,
        heartbeat: healthy ? words.beatsResumed : words.beatsStopped,
        persistent: words.checked,
      };
      return {
        color: healthy ? "teal" : "red",
        what: healthy ? words.healthy : words.unhealthy,
        who: formatAddress(event),
        why: causes[kind],
      };
    }
    case "subscribe":
    case "unsubscribe":
      return {
        color: event.type === "subscribe" ? "teal" : "gray",
        what: words[event.type],
        who: event.clientId,
      };
    case "push-failed":
      return {
        color: "red",
        what: words[event.type],
        who: event.clientId,
        why: words.attempts(event.attempts),
      };
    case "audit":
      return { color: "indigo", what: event.operation, who: event.user || event.ip, why: event.summary };
    default:
      return { color: "gray", what: event.type, why: event.summary };
  }
}

export function Timeline({ filter }: { filter: EventFilter }): ReactNode {
  return (
    <EventList
      filter={filter}
      emptyHint={words.noEventsHint}
      columns={[
        {
          title: words.event,
          width: 180,
          cell: (event) => <Status color={tell(event).color}>{tell(event).what}</Status>,
        },
        {
          title: words.subject,
          width: "24%",
          cell: (event) => <span className="mono">{tell(event).who}</span>,
        },
        { title: words.why, cell: (event) => <span title={event.summary}>{tell(event).why}</span> },
      ]}
    />
  );
}

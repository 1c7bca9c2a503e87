import { Anchor, Group } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { type Resource, resourceText } from "../../model/access.js";
import type { HistoryEvent } from "../../model/events.js";
import { Chips } from "../shared/metadata.js";
import { Page, Status } from "../shared/page.js";
import { ChoiceFilter, type Column, TextFilter } from "../shared/table.js";
import { configLink, serviceLink, useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { EventList } from "./timeline.js";
import { words } from "./words.js";

type Audited = Extract<HistoryEvent, { type: "audit" }>;

const HOUR_MS = 3_600_000;
const RESOURCES_SHOWN = 3;

function ResourceLink({ resource }: { resource: Resource }): ReactNode {
  if (resource.kind === "server") return null;
  const { kind, namespace, group, name } = resource;
  const to =
    kind === "config"
      ? configLink(namespace, group, name, { tab: "history" })
      : serviceLink(namespace, group, name);
  return (
    <Anchor component={Link} to={to} size="sm">
      <span className="dimmed">{`${namespace} / ${group} / `}</span>
      {name}
    </Anchor>
  );
}

function Subject({ resources, details }: Audited): ReactNode {
  const rest = resources.slice(RESOURCES_SHOWN);
  return (
    <Group gap="2px 12px">
      {[...resources.slice(0, RESOURCES_SHOWN).entries()].map(([at, resource]) => (
        <ResourceLink key={at} resource={resource} />
      ))}
      {rest.length > 0 && <span title={rest.map(resourceText).join("\n")}>+{rest.length}</span>}
      <Chips entries={Object.entries(details).map(([key, value]) => [key, String(value)])} />
    </Group>
  );
}

function Outcome({ outcome }: Audited): ReactNode {
  if (outcome === "ok") return <Status color="teal">{words.ok}</Status>;
  return outcome === "denied" ? (
    <Status color="red">{words.denied}</Status>
  ) : (
    <Status color="orange">{outcome}</Status>
  );
}

function column(
  title: string,
  width: number | undefined,
  cell: (event: Audited) => ReactNode,
): Column<HistoryEvent> {
  return { title, width, cell: (event) => event.type === "audit" && cell(event) };
}

export function AuditPage(): ReactNode {
  const { get } = useView();
  const given = (name: string): string | undefined => get(name) || undefined;
  const filter = {
    user: given("user"),
    namespace: given("in"),
    dataId: given("dataId"),
    service: given("service"),
  };
  const hours = /^\d{1,4}$/.test(get("hours")) ? Number(get("hours")) : undefined;
  return (
    <Page title={common.audit} about={words.auditAbout}>
      <Group gap="xs">
        <TextFilter main parameter="user" label={common.user} />
        <TextFilter parameter="in" label={common.namespace} />
        <TextFilter parameter="dataId" label="Data ID" />
        <TextFilter parameter="service" label={words.service} />
        <ChoiceFilter
          parameter="hours"
          label={words.period}
          choices={[
            ["", words.anyTime],
            ["1", words.lastHour],
            ["24", words.lastDay],
            ["168", words.lastWeek],
          ]}
        />
      </Group>
      <EventList
        filter={{ ...filter, types: ["audit"] }}
        withinMs={hours && hours * HOUR_MS}
        emptyHint={words.noAuditHint}
        columns={[
          column(common.user, 130, ({ user }) => user || "—"),
          column(words.operation, 1, ({ operation }) => <span className="mono nowrap">{operation}</span>),
          column(words.on, undefined, (event) => <Subject {...event} />),
          column(common.address, 1, ({ ip }) => <span className="mono nowrap">{ip}</span>),
          column(words.outcome, 1, (event) => <Outcome {...event} />),
        ]}
      />
    </Page>
  );
}

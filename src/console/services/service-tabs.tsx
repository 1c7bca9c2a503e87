import { Group, Text } from "@mantine/core";
import { IconBell, IconPencil, IconStack2 } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { ServiceId } from "../../client/admin/services.js";
import type { EventType } from "../../model/events.js";
import type { CheckerEdit } from "../../model/service-settings.js";
import { Timeline } from "../events/timeline.js";
import { admin, useLive } from "../shared/api.js";
import { openDialog } from "../shared/dialogs.js";
import { formatAddress, formatCount } from "../shared/format.js";
import { Chips, entriesOf } from "../shared/metadata.js";
import { Empty, Loaded } from "../shared/page.js";
import { useSession } from "../shared/session.js";
import { ChoiceFilter, PagedRows, RowAction, Rows, TextFilter } from "../shared/table.js";
import { useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import type { ServiceProps } from "./instances.js";
import { ClusterDialog } from "./service-dialogs.js";
import { words } from "./words.js";

function describeCheck(checker: CheckerEdit): string {
  if (checker.type === "HTTP") return `HTTP GET ${checker.path || "/"} → ${checker.expectedResponseCode}`;
  if (checker.type === "MYSQL") return `MySQL ${checker.cmd}`;
  return checker.type === "NONE" ? words.noCheck : checker.type;
}

export function Clusters({ id, service, mayWrite }: ServiceProps): ReactNode {
  if (service.clusters.length === 0)
    return <Empty icon={IconStack2} title={words.noClusters} hint={words.noClustersHint} />;
  return (
    <>
      <Rows
        rows={service.clusters}
        keyOf={({ name }) => name}
        columns={[
          { title: words.cluster, cell: ({ name }) => name },
          { title: words.instances, width: 90, right: true, cell: ({ hostCount }) => formatCount(hostCount) },
          { title: words.check, cell: ({ checker }) => describeCheck(checker) },
          {
            title: words.checkPort,
            cell: ({ useInstancePort, checkPort }) => (useInstancePort ? words.ownPort : checkPort),
          },
          { title: common.metadata, cell: ({ metadataJson }) => <Chips entries={entriesOf(metadataJson)} /> },
          mayWrite && {
            title: common.actions,
            right: true,
            cell: (cluster) => (
              <RowAction
                icon={IconPencil}
                label={common.edit}
                of={cluster.name}
                onClick={() => openDialog(<ClusterDialog id={id} cluster={cluster} />)}
              />
            ),
          },
        ]}
      />
      {service.ephemeral && (
        <Text size="sm" c="dimmed">
          {words.checksHint}
        </Text>
      )}
    </>
  );
}

export function Subscribers({ id }: { id: ServiceId }): ReactNode {
  const { page } = useView();
  const subscribers = useLive(["subscribers", id, page], () => admin.services.subscribers(id, page));
  return (
    <Loaded query={subscribers}>
      {(found) => (
        <PagedRows
          page={found}
          empty={<Empty icon={IconBell} title={words.noSubscribers} hint={words.noSubscribersHint} />}
          keyOf={(_subscriber, at) => at}
          columns={[
            {
              title: common.address,
              cell: (one) => <span className="mono">{one.port ? formatAddress(one) : one.ip}</span>,
            },
            { title: common.application, cell: ({ appName }) => appName },
            { title: words.client, cell: ({ agent }) => agent },
          ]}
        />
      )}
    </Loaded>
  );
}

const INSTANCE_EVENTS: EventType[] = ["register", "deregister", "health"];
const SUBSCRIBER_EVENTS: EventType[] = ["subscribe", "unsubscribe", "push-failed"];

export function ServiceTimeline({
  id: { namespaceId: namespace, groupName: group, serviceName: service },
}: {
  id: ServiceId;
}): ReactNode {
  const { get } = useView();
  const { isOperator } = useSession();
  const port = /^\d{1,5}$/.test(get("port")) ? Number(get("port")) : undefined;
  let types = INSTANCE_EVENTS;
  if (get("about") === "subscribers") types = SUBSCRIBER_EVENTS;
  else if (get("about") === "operators" && isOperator) types = ["audit"];
  const choices: [string, string][] = [
    ["", words.instanceEvents],
    ["subscribers", words.subscriberEvents],
  ];
  if (isOperator) choices.push(["operators", words.operatorEvents]);
  return (
    <>
      <Group gap="xs">
        <TextFilter main parameter="ip" label={words.filterIp} />
        <TextFilter parameter="port" label={words.port} />
        <ChoiceFilter parameter="about" label={words.show} choices={choices} />
      </Group>
      <Timeline filter={{ namespace, group, service, ip: get("ip") || undefined, port, types }} />
    </>
  );
}

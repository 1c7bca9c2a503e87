import { Button, Group } from "@mantine/core";
import { IconCube, IconPencil, IconPlus, IconTimeline, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import type { ServiceId } from "../../client/admin/services.js";
import { HOST_STATES, hostState, type ServiceOverview } from "../../model/console-views.js";
import { addressKey, type Host } from "../../model/instance.js";
import { admin } from "../shared/api.js";
import { confirm, Failure, openDialog, useChange } from "../shared/dialogs.js";
import { formatAddress } from "../shared/format.js";
import { Chips, entriesOf } from "../shared/metadata.js";
import { Empty, NoMatches, Status, Warning } from "../shared/page.js";
import { ChoiceFilter, PagedRows, RowAction, TextFilter } from "../shared/table.js";
import { serviceLink } from "../shared/view.js";
import { common } from "../shared/words.js";
import { addressOf, EditInstanceDialog, NewInstanceDialog } from "./instance-dialogs.js";
import { words } from "./words.js";

export const STATE_COLORS = { serving: "teal", unhealthy: "red", disabled: "gray" };

export interface ServiceProps {
  id: ServiceId;
  service: ServiceOverview;
  mayWrite: boolean;
}

export function hostCount({ counts }: ServiceOverview): number {
  return counts.serving + counts.unhealthy + counts.disabled;
}

export function Instances({ id, service, mayWrite }: ServiceProps): ReactNode {
  const navigate = useNavigate();
  const enable = useChange((host: Host) => admin.services.override(id, addressOf(host), { enabled: true }));
  const disable = (host: Host): void =>
    confirm({
      title: words.takeOffline,
      submit: words.takeOffline,
      action: () => admin.services.override(id, addressOf(host), { enabled: false }),
      children: (
        <>
          {words.takeOfflineAsk(formatAddress(host))}
          {host.healthy && service.counts.serving === 1 && <Warning>{words.lastServing}</Warning>}
        </>
      ),
    });
  const deregister = (host: Host): void =>
    confirm({
      title: words.deregister,
      submit: words.deregister,
      children: words.deregisterAsk(formatAddress(host)),
      action: () => admin.services.deregisterPersistent(id, addressOf(host)),
    });
  const edit = (host: Host): void => {
    const checker = service.clusters.find(({ name }) => name === host.cluster)?.checker;
    openDialog(
      <EditInstanceDialog id={id} host={host} isUnchecked={!host.ephemeral && checker?.type === "NONE"} />,
    );
  };
  const showTimeline = ({ ip, port }: Host): void =>
    void navigate(serviceLink(id.namespaceId, id.groupName, id.serviceName, { tab: "timeline", ip, port }));

  const actions = (host: Host): ReactNode => {
    const of = formatAddress(host);
    const toggle = host.enabled ? words.takeOffline : words.bringOnline;
    return (
      <>
        {mayWrite && (
          <Button
            size="compact-xs"
            mr={6}
            variant={host.enabled ? "default" : "light"}
            aria-label={`${toggle}: ${of}`}
            onClick={() => (host.enabled ? disable(host) : enable.mutate(host))}
          >
            {toggle}
          </Button>
        )}
        {mayWrite && <RowAction icon={IconPencil} label={common.edit} of={of} onClick={() => edit(host)} />}
        <RowAction icon={IconTimeline} label={words.itsTimeline} of={of} onClick={() => showTimeline(host)} />
        {mayWrite && !host.ephemeral && (
          <RowAction
            danger
            icon={IconTrash}
            label={words.deregister}
            of={of}
            onClick={() => deregister(host)}
          />
        )}
      </>
    );
  };
  const isEmpty = hostCount(service) === 0;
  // Dubbo lists one address several times.
  const keys = service.hosts.items.map(addressKey);
  return (
    <>
      <Group gap="xs">
        <TextFilter main parameter="q" label={words.searchInstances} />
        <ChoiceFilter
          parameter="state"
          label={common.state}
          choices={[
            ["", words.allStates],
            ...HOST_STATES.map((state): [string, string] => [state, words[state]]),
          ]}
        />
        <ChoiceFilter
          parameter="cluster"
          label={words.cluster}
          choices={[
            ["", words.allClusters],
            ...service.clusters.map(({ name }): [string, string] => [name, name]),
          ]}
        />
        {mayWrite && (isEmpty || !service.ephemeral) && (
          <Button
            ml="auto"
            variant="default"
            leftSection={<IconPlus size={16} />}
            onClick={() => openDialog(<NewInstanceDialog id={id} />)}
          >
            {words.addInstance}
          </Button>
        )}
      </Group>
      <Failure error={enable.error} />
      <PagedRows
        page={service.hosts}
        empty={
          isEmpty ? (
            <Empty icon={IconCube} title={words.noInstances} hint={words.noInstancesHint} />
          ) : (
            <NoMatches />
          )
        }
        keyOf={(host, at) => `${addressKey(host)}#${at - keys.indexOf(addressKey(host))}`}
        columns={[
          {
            title: common.address,
            width: 200,
            cell: (host) => <span className="mono">{formatAddress(host)}</span>,
          },
          {
            title: common.state,
            width: 120,
            cell: (host) => <Status color={STATE_COLORS[hostState(host)]}>{words[hostState(host)]}</Status>,
          },
          { title: words.cluster, width: 130, cell: ({ cluster }) => cluster },
          { title: words.weight, width: 70, right: true, cell: ({ weight }) => weight },
          { title: common.metadata, cell: ({ metadataJson }) => <Chips entries={entriesOf(metadataJson)} /> },
          { title: common.actions, width: 1, right: true, cell: actions },
        ]}
      />
    </>
  );
}

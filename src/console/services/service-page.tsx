import { Badge, Button, SimpleGrid } from "@mantine/core";
import { IconHexagons, IconPencil, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useNavigate } from "react-router";
import type { ServiceId } from "../../client/admin/services.js";
import { HOST_STATES } from "../../model/console-views.js";
import { DEFAULT_GROUP } from "../../model/service.js";
import { admin, unlessAbsent, useLive } from "../shared/api.js";
import { confirm, openDialog } from "../shared/dialogs.js";
import { formatCount } from "../shared/format.js";
import { Chips, entriesOf } from "../shared/metadata.js";
import { Empty, Figure, Loaded, NotPermitted, Page, PageTabs, Status, Warning } from "../shared/page.js";
import { useSession } from "../shared/session.js";
import { linkTo, useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { hostCount, Instances, type ServiceProps, STATE_COLORS } from "./instances.js";
import { EditServiceDialog } from "./service-dialogs.js";
import { Clusters, ServiceTimeline, Subscribers } from "./service-tabs.js";
import { words } from "./words.js";

function Overview(props: ServiceProps): ReactNode {
  const { id, service } = props;
  return (
    <>
      {service.reachedProtection && (
        <Warning color="orange" title={words.protecting}>
          {words.protectingHint}
        </Warning>
      )}
      <SimpleGrid cols={{ base: 2, md: 4 }} spacing="sm">
        {HOST_STATES.map((state) => (
          <Figure key={state} label={words[state]}>
            <Status color={service.counts[state] > 0 ? STATE_COLORS[state] : "gray"}>
              {formatCount(service.counts[state])}
            </Status>
          </Figure>
        ))}
        <Figure label={words.threshold}>{service.protectThreshold}</Figure>
      </SimpleGrid>
      <PageTabs
        tabs={{
          instances: { label: words.instances, count: hostCount(service), content: <Instances {...props} /> },
          clusters: {
            label: words.clusters,
            count: service.clusters.length,
            content: <Clusters {...props} />,
          },
          subscribers: { label: words.subscribers, content: <Subscribers id={id} /> },
          timeline: { label: words.timeline, content: <ServiceTimeline id={id} /> },
        }}
      />
    </>
  );
}

function Service({ id }: { id: ServiceId }): ReactNode {
  const { get, page } = useView();
  const navigate = useNavigate();
  const { namespaceId, groupName, serviceName } = id;
  const mayWrite = useSession().may("write", "naming", namespaceId, groupName, serviceName);
  const wanted = {
    search: get("q"),
    clusterName: get("cluster"),
    state: HOST_STATES.find((state) => state === get("state")),
    ...page,
  };
  const overview = useLive(["service", id, wanted], () => unlessAbsent(admin.services.overview(id, wanted)));
  const service = overview.data;
  const list = linkTo("/services", { ns: namespaceId });
  const remove = (): void =>
    confirm({
      title: words.deleteService,
      submit: common.delete,
      done: common.deleted,
      children: words.deleteAsk(serviceName),
      action: () => admin.services.remove(id).then(() => navigate(list)),
    });
  return (
    <Page
      title={serviceName}
      parent={{ label: common.services, to: list }}
      about={
        <>
          {groupName}
          {service && <Badge color="gray">{service.ephemeral ? words.ephemeral : words.persistent}</Badge>}
          {service && <Chips entries={entriesOf(service.metadataJson)} />}
        </>
      }
      actions={
        service &&
        mayWrite && (
          <>
            {hostCount(service) === 0 && (
              <Button variant="default" leftSection={<IconTrash size={16} />} onClick={remove}>
                {words.deleteService}
              </Button>
            )}
            <Button
              variant="default"
              leftSection={<IconPencil size={16} />}
              onClick={() => openDialog(<EditServiceDialog id={id} settings={service} />)}
            >
              {words.editService}
            </Button>
          </>
        )
      }
    >
      <Loaded query={overview}>
        {(found) =>
          found ? (
            <Overview id={id} service={found} mayWrite={mayWrite} />
          ) : (
            <>
              <Empty icon={IconHexagons} title={words.gone} hint={words.goneHint} />
              <ServiceTimeline id={id} />
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

export function ServicePage(): ReactNode {
  const { namespace, get } = useView();
  const id = { namespaceId: namespace, groupName: get("group") || DEFAULT_GROUP, serviceName: get("name") };
  const mayRead = useSession().may("read", "naming", namespace, id.groupName, id.serviceName);
  return mayRead ? <Service id={id} /> : <NotPermitted />;
}

import { Anchor, Badge, Button, Group, Progress } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { ServiceSummary } from "../../client/admin/services.js";
import { ConnectGuide } from "../connect/guide.js";
import { admin, useLive } from "../shared/api.js";
import { openDialog } from "../shared/dialogs.js";
import { formatCount } from "../shared/format.js";
import { Loaded, NoMatches, Page } from "../shared/page.js";
import { useSession } from "../shared/session.js";
import { ChoiceFilter, PagedRows, TextFilter } from "../shared/table.js";
import { serviceLink, useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { NewServiceDialog } from "./service-dialogs.js";
import { words } from "./words.js";

function Health({ ipCount, healthyInstanceCount, triggerFlag }: ServiceSummary): ReactNode {
  if (ipCount === 0) return <span className="dimmed">{words.noInstances}</span>;
  const percent = (100 * healthyInstanceCount) / ipCount;
  return (
    <Group gap="sm" wrap="nowrap" className="nowrap">
      <Progress.Root w={72} size={6} flex="none" aria-hidden>
        <Progress.Section value={percent} color="teal" />
        <Progress.Section value={100 - percent} color="red" />
      </Progress.Root>
      {words.healthyOf(formatCount(healthyInstanceCount), formatCount(ipCount))}
      {triggerFlag === "true" && (
        <Badge color="orange" title={words.protectingHint} flex="none">
          {words.protecting}
        </Badge>
      )}
    </Group>
  );
}

export function ServicesPage(): ReactNode {
  const { namespace, page, get } = useView();
  const { mayCreate } = useSession();
  const search = {
    namespaceId: namespace,
    serviceNameParam: get("q"),
    groupNameParam: get("in"),
    ignoreEmptyService: get("show") === "used",
    unhealthyOnly: get("show") === "unhealthy",
    ...page,
  };
  const isFiltered = !!(get("q") || get("in") || get("show"));
  const services = useLive(["services", search], async () => ({
    ...(await admin.services.search(search)),
    isFiltered,
  }));
  const isVacant = !isFiltered && services.data?.totalCount === 0 && !services.data.isFiltered;
  return (
    <Page
      title={common.services}
      about={isVacant && words.noServices}
      actions={
        mayCreate("naming", namespace) && (
          <Button
            leftSection={<IconPlus size={16} />}
            onClick={() => openDialog(<NewServiceDialog namespace={namespace} />)}
          >
            {words.newService}
          </Button>
        )
      }
    >
      <Group gap="xs" display={isVacant ? "none" : undefined}>
        <TextFilter main parameter="q" label={words.search} />
        <TextFilter parameter="in" label={common.group} />
        <ChoiceFilter
          parameter="show"
          label={words.show}
          choices={[
            ["", words.allServices],
            ["used", words.withInstances],
            ["unhealthy", words.withUnhealthy],
          ]}
        />
      </Group>
      <Loaded query={services}>
        {(found) => (
          <PagedRows
            page={found}
            empty={found.isFiltered ? <NoMatches /> : <ConnectGuide />}
            keyOf={({ groupName, name }) => `${groupName}@@${name}`}
            columns={[
              {
                title: words.service,
                cell: ({ groupName, name }) => (
                  <Anchor component={Link} to={serviceLink(namespace, groupName, name)} size="sm" fw={500}>
                    {name}
                  </Anchor>
                ),
              },
              { title: common.group, width: "22%", cell: ({ groupName }) => groupName },
              { title: words.health, width: "32%", cell: (service) => <Health {...service} /> },
              { title: words.clusters, width: 90, right: true, cell: ({ clusterCount }) => clusterCount },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}

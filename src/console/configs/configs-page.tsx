import { Alert, Anchor, Badge, Button, Checkbox, Group, Text } from "@mantine/core";
import {
  IconCopy,
  IconDownload,
  IconFileCode,
  IconPencil,
  IconPlus,
  IconTrash,
  IconUpload,
} from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { Link } from "react-router";
import type { ConfigSummary } from "../../client/admin/configs.js";
import { DEFAULT_GROUP } from "../../model/service.js";
import { admin, SLOW_MS, useLive, useNamespaces } from "../shared/api.js";
import { confirm, Failure, openDialog, useChange } from "../shared/dialogs.js";
import { drafts } from "../shared/drafts.js";
import { formatTime } from "../shared/format.js";
import { Empty, Loaded, NoMatches, Page } from "../shared/page.js";
import { useSession } from "../shared/session.js";
import { ChoiceFilter, PagedRows, TextFilter } from "../shared/table.js";
import { configLink, linkTo, useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { CloneDialog, exportConfigs, ImportDialog, Names } from "./transfer.js";
import { TYPES } from "./types.js";
import { words } from "./words.js";

/** A search reads every name of the namespace, or every content, so it is not repeated as often. */
const SEARCH_AGAIN_MS = 4 * SLOW_MS;
const LIST_AGAIN_MS = 5000;
/** How many matches past the page are counted. */
const COUNTED_AHEAD = 200;

/** Found anywhere in the name, unless the user has placed wildcards. */
function pattern(typed: string): string {
  return typed === "" || typed.includes("*") ? typed : `*${typed}*`;
}

function Drafts({ namespace }: { namespace: string }): ReactNode {
  const here = Object.values(drafts.use().byLink).filter((draft) => draft.namespace === namespace);
  if (here.length === 0) return null;
  return (
    <Alert icon={<IconPencil size={18} />} p="sm" role="note">
      <Group gap="sm">
        {words.drafts}
        {here.map(({ link, label }) => (
          <Anchor key={link} component={Link} to={link} size="sm" underline="always">
            {label || words.newConfig}
          </Anchor>
        ))}
      </Group>
    </Alert>
  );
}

interface SelectionProps {
  namespace: string;
  configs: ConfigSummary[];
  clear(): void;
}

function Selection({ namespace, configs, clear }: SelectionProps): ReactNode {
  const { may, mayCreate } = useSession();
  const known = useNamespaces().data ?? [];
  const ids = configs.map(({ id }) => id);
  const download = useChange(() => exportConfigs(namespace, ids));
  const remove = (): void =>
    confirm({
      title: words.deleteTitle(ids.length),
      submit: common.delete,
      done: common.deleted,
      action: () => admin.configs.removeAll(ids).then(clear),
      children: (
        <>
          <Names names={configs.map(({ groupName, dataId }) => `${namespace} / ${groupName} / ${dataId}`)} />
          {words.deleteAsk}
        </>
      ),
    });
  return (
    <div className="panel selection">
      <Failure error={download.error} />
      <Group gap="xs">
        <Text size="sm" fw={600} mr="xs">
          {words.selected(ids.length)}
        </Text>
        <Button
          size="xs"
          variant="default"
          leftSection={<IconDownload size={14} />}
          loading={download.isPending}
          onClick={() => download.mutate()}
        >
          {words.export}
        </Button>
        {known.some(({ id }) => mayCreate("config", id)) && (
          <Button
            size="xs"
            variant="default"
            leftSection={<IconCopy size={14} />}
            onClick={() => openDialog(<CloneDialog namespace={namespace} configs={configs} />)}
          >
            {words.clone}
          </Button>
        )}
        {configs.every(({ groupName, dataId }) => may("write", "config", namespace, groupName, dataId)) && (
          <Button
            size="xs"
            variant="light"
            color="red"
            leftSection={<IconTrash size={14} />}
            onClick={remove}
          >
            {common.delete}
          </Button>
        )}
        <Button size="xs" variant="subtle" color="gray" onClick={clear}>
          {words.unselect}
        </Button>
      </Group>
    </div>
  );
}

export function ConfigsPage(): ReactNode {
  const { namespace, page, get } = useView();
  const mayCreate = useSession().mayCreate("config", namespace);
  const [selected, setSelected] = useState<ConfigSummary[]>([]);
  const filter = {
    dataId: pattern(get("q")),
    groupName: pattern(get("in")),
    configDetail: get("text"),
    appName: get("app"),
    configTags: get("tag"),
    type: get("type"),
  };
  const isFiltered = Object.values(filter).some(Boolean);
  const countTo = page.pageNo * page.pageSize + COUNTED_AHEAD;
  const search = { namespaceId: namespace, ...filter, ...page, countTo };
  const configs = useLive(
    ["configs", search],
    async () => {
      const found = await admin.configs.search(search);
      return { ...found, isFiltered, mayBeMore: found.totalCount === countTo };
    },
    isFiltered ? SEARCH_AGAIN_MS : LIST_AGAIN_MS,
  );
  const download = useChange(() => exportConfigs(namespace, []));
  const selectedIds = new Set(selected.map(({ id }) => id));
  const selector = (label: string, some: ConfigSummary[]): ReactNode => {
    const count = some.filter(({ id }) => selectedIds.has(id)).length;
    const toggle = (): void => {
      const others = selected.filter(({ id }) => !some.some((one) => one.id === id));
      setSelected(count === some.length ? others : [...others, ...some]);
    };
    return (
      <Checkbox
        size="xs"
        radius="sm"
        aria-label={label}
        checked={count > 0 && count === some.length}
        indeterminate={count > 0 && count < some.length}
        onChange={toggle}
      />
    );
  };
  // A deleted config is in no list, and is found only by its name.
  const noMatches = (
    <NoMatches>
      {/^[\w.:-]+$/.test(get("q")) && (
        <Anchor
          component={Link}
          size="sm"
          to={configLink(namespace, get("in") || DEFAULT_GROUP, get("q"), { tab: "history" })}
        >
          {words.historyOf(get("q"))}
        </Anchor>
      )}
    </NoMatches>
  );

  return (
    <Page
      title={common.configs}
      actions={
        <>
          {(isFiltered || !!configs.data?.totalCount) && (
            <Button
              variant="default"
              leftSection={<IconDownload size={16} />}
              loading={download.isPending}
              onClick={() => download.mutate()}
            >
              {words.exportAll}
            </Button>
          )}
          {mayCreate && (
            <>
              <Button
                variant="default"
                leftSection={<IconUpload size={16} />}
                onClick={() => openDialog(<ImportDialog namespace={namespace} />)}
              >
                {words.import}
              </Button>
              <Button
                component={Link}
                to={linkTo("/configs/new", { ns: namespace })}
                leftSection={<IconPlus size={16} />}
              >
                {words.newConfig}
              </Button>
            </>
          )}
        </>
      }
    >
      <Failure error={download.error} />
      <Drafts namespace={namespace} />
      <Group gap="xs">
        <TextFilter main parameter="q" label={words.search} />
        <TextFilter parameter="in" label={common.group} />
        <TextFilter parameter="text" label={words.inContent} />
        <TextFilter parameter="app" label={common.application} />
        <TextFilter parameter="tag" label={words.tag} />
        <ChoiceFilter
          parameter="type"
          label={words.type}
          choices={[["", words.allTypes], ...TYPES.map((type): [string, string] => [type, type])]}
        />
      </Group>
      <Loaded query={configs}>
        {(found) => (
          <PagedRows
            page={found}
            empty={
              found.isFiltered ? (
                noMatches
              ) : (
                <Empty icon={IconFileCode} title={words.noConfigs} hint={words.noConfigsHint} />
              )
            }
            keyOf={({ id }) => id}
            columns={[
              {
                title: selector(words.selectPage, found.items),
                width: 1,
                cell: (config) => selector(words.select(config.dataId), [config]),
              },
              {
                title: words.dataId,
                cell: ({ groupName, dataId }) => (
                  <Anchor component={Link} to={configLink(namespace, groupName, dataId)} size="sm" fw={500}>
                    {dataId}
                  </Anchor>
                ),
              },
              { title: common.group, width: "20%", cell: ({ groupName }) => groupName },
              { title: words.type, width: 120, cell: ({ type }) => <Badge color="gray">{type}</Badge> },
              { title: common.application, width: "15%", cell: ({ appName }) => appName },
              {
                title: words.modified,
                width: 1,
                right: true,
                cell: ({ modifyTime }) => <span className="dimmed">{formatTime(modifyTime)}</span>,
              },
            ]}
          />
        )}
      </Loaded>
      {selected.length > 0 && (
        <Selection namespace={namespace} configs={selected} clear={() => setSelected([])} />
      )}
    </Page>
  );
}

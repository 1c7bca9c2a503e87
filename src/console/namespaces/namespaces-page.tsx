import { Anchor, Badge, Button, Group, TextInput } from "@mantine/core";
import { IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { NamespaceOverview } from "../../model/console-views.js";
import { DEFAULT_NAMESPACE } from "../../model/namespace.js";
import { admin, useNamespaces } from "../shared/api.js";
import { confirm, FormDialog, openDialog, useFields } from "../shared/dialogs.js";
import { formatCount } from "../shared/format.js";
import { defineWords } from "../shared/language.js";
import { Loaded, NoMatches, Page } from "../shared/page.js";
import { PagedRows, pageIn, RowAction, TextFilter } from "../shared/table.js";
import { linkTo, useView } from "../shared/view.js";
import { common } from "../shared/words.js";

const words = defineWords({
  about: [
    "Each keeps its services and configs apart, as for an environment or a team.",
    "用于按环境或团队隔离服务与配置。",
  ],
  search: ["Search namespaces", "搜索命名空间"],
  create: ["New namespace", "新建命名空间"],
  edit: ["Edit namespace", "编辑命名空间"],
  id: ["ID", "ID"],
  idHint: [
    "What applications are given. It cannot be changed. If empty, one is generated.",
    "供应用使用，创建后不能修改。留空则自动生成。",
  ],
  builtIn: ["Default", "默认"],
  undeclared: ["Not created", "未创建"],
  undeclaredHint: ["Applications use it, though nobody created it.", "已有应用在使用，但尚未正式创建。"],
  deleteAsk: [
    "Only its name and description go. Its configs and services stay, and applications can go on using them.",
    "只会删除名称和描述，其中的配置和服务会保留，应用仍可继续使用。",
  ],
});

function NamespaceDialog({ known }: { known?: NamespaceOverview }): ReactNode {
  const [{ id, name, description }, bind] = useFields({
    id: known?.id ?? "",
    name: known?.name ?? "",
    description: known?.description ?? "",
  });
  const save = (): Promise<void> =>
    admin.namespaces[known?.declared ? "update" : "create"](id, name, description);
  return (
    <FormDialog
      title={known ? words.edit : words.create}
      submit={known ? common.save : common.create}
      done={common.saved}
      action={save}
    >
      <TextInput label={common.name} required data-autofocus {...bind("name")} />
      <TextInput label={words.id} description={!known && words.idHint} disabled={!!known} {...bind("id")} />
      <TextInput label={common.description} {...bind("description")} />
    </FormDialog>
  );
}

function actions(known: NamespaceOverview): ReactNode {
  const { id, declared } = known;
  if (id === DEFAULT_NAMESPACE) return null;
  const remove = (): void =>
    confirm({
      title: `${common.delete}: ${id}`,
      submit: common.delete,
      done: common.deleted,
      children: words.deleteAsk,
      action: () => admin.namespaces.remove(id),
    });
  return (
    <>
      <RowAction
        icon={IconPencil}
        label={common.edit}
        of={id}
        onClick={() => openDialog(<NamespaceDialog known={known} />)}
      />
      {declared && <RowAction danger icon={IconTrash} label={common.delete} of={id} onClick={remove} />}
    </>
  );
}

function countLink(path: string, ns: string, count: number | null): ReactNode {
  return (
    <Anchor component={Link} to={linkTo(path, { ns })} size="sm">
      {formatCount(count ?? 0)}
    </Anchor>
  );
}

function nameOf({ id, name, declared }: NamespaceOverview): ReactNode {
  return (
    <Group gap="xs" fw={500}>
      {name}
      {id === DEFAULT_NAMESPACE && <Badge color="gray">{words.builtIn}</Badge>}
      {!declared && (
        <Badge color="yellow" title={words.undeclaredHint}>
          {words.undeclared}
        </Badge>
      )}
    </Group>
  );
}

export function NamespacesPage(): ReactNode {
  const view = useView();
  return (
    <Page
      title={common.namespaces}
      about={words.about}
      actions={
        <Button leftSection={<IconPlus size={16} />} onClick={() => openDialog(<NamespaceDialog />)}>
          {words.create}
        </Button>
      }
    >
      <Group>
        <TextFilter main parameter="q" label={words.search} />
      </Group>
      <Loaded query={useNamespaces()}>
        {(all) => (
          <PagedRows
            page={pageIn(view, all, ({ id, name }) => [id, name])}
            empty={<NoMatches />}
            keyOf={({ id }) => id}
            columns={[
              { title: common.name, cell: nameOf },
              { title: words.id, cell: ({ id }) => <span className="mono">{id}</span> },
              {
                title: common.description,
                cell: ({ description }) => <span className="dimmed">{description}</span>,
              },
              {
                title: common.services,
                right: true,
                cell: ({ id, serviceCount }) => countLink("/services", id, serviceCount),
              },
              {
                title: common.configs,
                right: true,
                cell: ({ id, configCount }) => countLink("/configs", id, configCount),
              },
              { title: common.actions, right: true, cell: actions },
            ]}
          />
        )}
      </Loaded>
    </Page>
  );
}

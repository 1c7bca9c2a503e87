import { Badge, Button } from "@mantine/core";
import { IconCopy, IconTrash } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { ConfigId } from "../../client/admin/configs.js";
import { DEFAULT_GROUP } from "../../model/service.js";
import { admin } from "../shared/api.js";
import { confirm, openDialog } from "../shared/dialogs.js";
import { formatTime, shortMd5 } from "../shared/format.js";
import { Loaded, NotPermitted, Page, PageTabs } from "../shared/page.js";
import { useSession } from "../shared/session.js";
import { configLink, linkTo, useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { Grays } from "./grays.js";
import { History } from "./history.js";
import { Listeners } from "./listeners.js";
import { CloneDialog, Names } from "./transfer.js";
import { useGrays, useVersion } from "./versions.js";
import { words } from "./words.js";
import { Workbench } from "./workbench.js";

function listOf(ns: string): { label: string; to: string } {
  return { label: common.configs, to: linkTo("/configs", { ns }) };
}

function Config({ id, gray }: { id: ConfigId; gray: string }): ReactNode {
  const { namespaceId: namespace, groupName, dataId } = id;
  const mayWrite = useSession().may("write", "config", namespace, groupName, dataId);
  const query = useVersion(id, gray);
  const grays = useGrays(id);
  const version = query.data;
  const remove = (): void =>
    confirm({
      title: `${common.delete}: ${dataId}`,
      submit: common.delete,
      done: common.deleted,
      children: (
        <>
          <Names names={[`${namespace} / ${groupName} / ${dataId}`]} />
          {words.deleteAsk}
        </>
      ),
      action: () => admin.configs.remove(id),
    });
  const workbench = (
    <Loaded query={query}>
      {(found) => <Workbench namespace={namespace} id={id} gray={gray} version={found} mayWrite={mayWrite} />}
    </Loaded>
  );
  return (
    <Page
      title={dataId}
      parent={
        gray
          ? { label: words.gray, to: configLink(namespace, groupName, dataId, { tab: "gray" }) }
          : listOf(namespace)
      }
      about={
        <>
          {groupName}
          {gray && <Badge color="violet">{words.grayVersion(gray)}</Badge>}
          {version && (
            <span title={`MD5 ${version.md5}`}>
              · {formatTime(version.modifyTime)} · <span className="mono">{shortMd5(version.md5)}</span>
            </span>
          )}
        </>
      }
      actions={
        version &&
        mayWrite &&
        !gray && (
          <>
            <Button
              variant="default"
              leftSection={<IconCopy size={16} />}
              onClick={() => openDialog(<CloneDialog namespace={namespace} configs={[version]} />)}
            >
              {words.clone}
            </Button>
            <Button variant="default" leftSection={<IconTrash size={16} />} onClick={remove}>
              {common.delete}
            </Button>
          </>
        )
      }
    >
      {gray ? (
        workbench
      ) : (
        <PageTabs
          tabs={{
            content: { label: words.content, content: workbench },
            history: { label: words.history, content: <History id={id} mayWrite={mayWrite} /> },
            gray: {
              label: words.gray,
              count: grays.data?.length,
              content: <Grays id={id} mayWrite={mayWrite} />,
            },
            listeners: { label: words.listeners, content: <Listeners id={id} /> },
          }}
        />
      )}
    </Page>
  );
}

export function ConfigPage(): ReactNode {
  const { namespace, get } = useView();
  const id = { namespaceId: namespace, groupName: get("group") || DEFAULT_GROUP, dataId: get("name") };
  const mayRead = useSession().may("read", "config", namespace, id.groupName, id.dataId);
  return mayRead ? <Config key={get("gray")} id={id} gray={get("gray")} /> : <NotPermitted />;
}

export function NewConfigPage(): ReactNode {
  const { namespace } = useView();
  if (!useSession().mayCreate("config", namespace)) return <NotPermitted />;
  return (
    <Page title={words.newConfig} parent={listOf(namespace)}>
      <Workbench namespace={namespace} id={undefined} gray="" version={null} mayWrite />
    </Page>
  );
}

import { Anchor, Button, Group, Text } from "@mantine/core";
import { IconFlask } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { Link } from "react-router";
import type { ConfigId, GraySummary } from "../../client/admin/configs.js";
import type { GrayRule } from "../../model/config.js";
import { Diff } from "../editor/diff.js";
import { admin } from "../shared/api.js";
import { confirm, Dialog, Failure, openDialog, useChange } from "../shared/dialogs.js";
import { formatTime } from "../shared/format.js";
import { Chips } from "../shared/metadata.js";
import { Empty, Loaded } from "../shared/page.js";
import { Rows } from "../shared/table.js";
import { configLink } from "../shared/view.js";
import { common } from "../shared/words.js";
import { WIDE } from "./conflict.js";
import { fetchVersion, unlessOvertaken, useGrays } from "./versions.js";
import { words } from "./words.js";

function Audience({ rule }: { rule: GrayRule }): ReactNode {
  return (
    <>
      <span className="dimmed">{words[rule.kind]} </span>
      {rule.kind === "labels" ? (
        <Chips entries={rule.labels} />
      ) : (
        <span className="mono">{rule.kind === "ips" ? rule.ips.join(", ") : rule.tag}</span>
      )}
    </>
  );
}

export function Grays({ id, mayWrite }: { id: ConfigId; mayWrite: boolean }): ReactNode {
  const grays = useGrays(id);
  const compare = useChange(async ({ name, toPromote }: { name: string; toPromote: boolean }) => {
    const [main, gray] = await Promise.all([fetchVersion(id, ""), admin.configs.gray(id, name)]);
    const diff = (
      <Diff
        type={gray.type}
        before={main?.content ?? ""}
        after={gray.content}
        titles={[words.main, words.grayVersion(name)]}
      />
    );
    if (toPromote)
      confirm({
        title: words.promote,
        size: WIDE,
        submit: words.promote,
        danger: false,
        done: words.publishedNow,
        children: diff,
        action: () => unlessOvertaken(admin.configs.promoteGray(id, name, { main, gray })),
      });
    else
      openDialog(
        <Dialog title={words.compare} size={WIDE}>
          {diff}
        </Dialog>,
      );
  });
  const abandon = (name: string): void =>
    confirm({
      title: words.abandon,
      submit: words.abandon,
      children: words.abandonAsk(name),
      action: () => admin.configs.removeGray(id, name),
    });
  const actions = ({ grayName: name }: GraySummary): ReactNode => {
    const button = (label: string, onClick: () => void): ReactNode => (
      <Button size="compact-xs" variant="default" aria-label={`${label}: ${name}`} onClick={onClick}>
        {label}
      </Button>
    );
    return (
      <Group gap={6} wrap="nowrap">
        {button(words.compare, () => compare.mutate({ name, toPromote: false }))}
        {mayWrite && button(words.promote, () => compare.mutate({ name, toPromote: true }))}
        {mayWrite && button(words.abandon, () => abandon(name))}
      </Group>
    );
  };
  return (
    <Loaded query={grays}>
      {(found) =>
        found.length === 0 ? (
          <Empty icon={IconFlask} title={words.noGrays} hint={words.noGraysHint} />
        ) : (
          <>
            <Failure error={compare.error} />
            <Rows
              rows={found}
              keyOf={({ grayName }) => grayName}
              columns={[
                {
                  title: common.name,
                  cell: ({ grayName: gray }) => (
                    <Anchor
                      component={Link}
                      size="sm"
                      fw={500}
                      to={configLink(id.namespaceId, id.groupName, id.dataId, { gray })}
                    >
                      {gray}
                    </Anchor>
                  ),
                },
                { title: words.audience, cell: ({ rule }) => <Audience rule={rule} /> },
                {
                  title: words.modified,
                  width: 190,
                  cell: ({ modifyTime }) => <span className="dimmed">{formatTime(modifyTime)}</span>,
                },
                { title: common.actions, width: 1, right: true, cell: actions },
              ]}
            />
            <Text size="sm" c="dimmed">
              {words.grayOrder}
            </Text>
          </>
        )
      }
    </Loaded>
  );
}

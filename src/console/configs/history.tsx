import { Badge, Button, Group, NavLink, Stack } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { ConfigId, HistoryRecord } from "../../client/admin/configs.js";
import { Diff } from "../editor/diff.js";
import { admin, useLive } from "../shared/api.js";
import { confirm, Failure, useChange } from "../shared/dialogs.js";
import { formatTime } from "../shared/format.js";
import { Empty, Loaded } from "../shared/page.js";
import { Pager } from "../shared/table.js";
import { useView } from "../shared/view.js";
import { WIDE } from "./conflict.js";
import { fetchVersion, unlessOvertaken } from "./versions.js";
import { words } from "./words.js";

const COLORS = { I: "teal", U: "indigo", D: "red" };

interface HistoryProps {
  id: ConfigId;
  mayWrite: boolean;
}

function Change({ id, record, mayWrite }: HistoryProps & { record: HistoryRecord }): ReactNode {
  const change = useQuery({
    queryKey: ["change", id, record.id],
    queryFn: () => admin.configs.change(id, record.id),
    staleTime: Infinity,
  });
  const ask = useChange(async (side: "before" | "after") => {
    const current = await fetchVersion(id, record.grayName);
    confirm({
      title: `${words.rollBack}: ${[id.dataId, record.grayName].filter(Boolean).join(" / ")}`,
      size: WIDE,
      submit: words.rollBack,
      done: words.publishedNow,
      children: (
        <Diff
          type={record.type}
          before={current?.content ?? ""}
          after={change.data?.[side] ?? ""}
          titles={[words.current, words.afterRollback]}
        />
      ),
      action: () => unlessOvertaken(admin.configs.rollBack(id, record.id, side, current)),
    });
  });
  return (
    <Loaded query={change}>
      {({ before, after }) => (
        <>
          <Diff
            type={record.type}
            before={before}
            after={after}
            titles={[words.before, `${words.after} · ${formatTime(record.modifyTime)}`]}
          />
          <Failure error={ask.error} />
          {mayWrite && (
            <Group justify="flex-end" gap="xs" mb="xs">
              {before && (
                <Button size="xs" variant="default" onClick={() => ask.mutate("before")}>
                  {words.restoreBefore}
                </Button>
              )}
              {after && (
                <Button size="xs" variant="default" onClick={() => ask.mutate("after")}>
                  {words.restoreAfter}
                </Button>
              )}
            </Group>
          )}
        </>
      )}
    </Loaded>
  );
}

export function History({ id, mayWrite }: HistoryProps): ReactNode {
  const { page, get, refine } = useView();
  const history = useLive(["history", id, page], () => admin.configs.historyPage(id, page));
  const records = history.data?.items ?? [];
  const shown = records.find((record) => String(record.id) === get("change")) ?? records[0];
  const entry = (record: HistoryRecord): ReactNode => (
    <li key={record.id}>
      <NavLink
        component="button"
        className="section-link"
        active={record === shown}
        aria-current={record === shown}
        label={formatTime(record.modifyTime)}
        description={[record.srcUser, record.srcIp, record.grayName && words.grayVersion(record.grayName)]
          .filter(Boolean)
          .join(" · ")}
        rightSection={
          <Badge size="sm" color={COLORS[record.opType]}>
            {words[record.opType]}
          </Badge>
        }
        disableRightSectionRotation
        onClick={() => refine({ change: record.id, page: get("page") })}
      />
    </li>
  );
  return (
    <Loaded query={history}>
      {({ totalCount }) =>
        totalCount === 0 ? (
          <Empty icon={IconHistory} title={words.noHistory} />
        ) : (
          <>
            <div className="history">
              <ol className="panel">{records.map(entry)}</ol>
              <Stack gap="sm">
                {shown && <Change key={shown.id} id={id} record={shown} mayWrite={mayWrite} />}
              </Stack>
            </div>
            <Pager totalCount={totalCount} />
          </>
        )
      }
    </Loaded>
  );
}

import { SimpleGrid } from "@mantine/core";
import { IconEar } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { ConfigId } from "../../client/admin/configs.js";
import { admin, useLive } from "../shared/api.js";
import { formatCount, shortMd5 } from "../shared/format.js";
import { Empty, Figure, Loaded, Status } from "../shared/page.js";
import { PagedRows } from "../shared/table.js";
import { useView } from "../shared/view.js";
import { common } from "../shared/words.js";
import { words } from "./words.js";

const COLORS = { upToDate: "teal", onGray: "violet", outdated: "orange" };
type Holding = keyof typeof COLORS;

export function Listeners({ id }: { id: ConfigId }): ReactNode {
  const { page } = useView();
  const audience = useLive(["listeners", id, page], () => admin.configs.listeners(id, page));
  return (
    <Loaded query={audience}>
      {({ mainMd5, grayMd5s, byMd5, listeners }) => {
        const holdingOf = (md5: string): Holding => {
          if (md5 === mainMd5) return "upToDate";
          return grayMd5s.includes(md5) ? "onGray" : "outdated";
        };
        const counts = { upToDate: 0, onGray: 0, outdated: 0 };
        for (const [md5, count] of byMd5) counts[holdingOf(md5)] += count;
        return (
          <>
            {listeners.totalCount > 0 && (
              <SimpleGrid cols={3} spacing="sm">
                {(Object.entries(counts) as [Holding, number][]).map(([holding, count]) => (
                  <Figure key={holding} label={words[holding]}>
                    <Status color={count > 0 ? COLORS[holding] : "gray"}>{formatCount(count)}</Status>
                  </Figure>
                ))}
              </SimpleGrid>
            )}
            <PagedRows
              page={listeners}
              empty={<Empty icon={IconEar} title={words.noListeners} hint={words.noListenersHint} />}
              keyOf={(_listener, at) => at}
              columns={[
                { title: common.address, cell: ({ ip }) => <span className="mono">{ip}</span> },
                {
                  title: words.holds,
                  cell: ({ md5 }) => (
                    <Status color={COLORS[holdingOf(md5)]}>
                      {md5 ? words[holdingOf(md5)] : words.nothing}
                    </Status>
                  ),
                },
                {
                  title: "MD5",
                  cell: ({ md5 }) => (
                    <span className="mono" title={md5}>
                      {shortMd5(md5)}
                    </span>
                  ),
                },
                {
                  title: words.connection,
                  cell: ({ connectionId }) => (
                    <span className="mono dimmed">{connectionId ?? words.longPoll}</span>
                  ),
                },
              ]}
            />
          </>
        );
      }}
    </Loaded>
  );
}

import { Badge, Button, Group, SimpleGrid } from "@mantine/core";
import type { ReactNode } from "react";
import type { ClusterStatus, MemberStatus, NodeReport, NodeState } from "../../model/cluster-status.js";
import { admin, useLive } from "../shared/api.js";
import { confirm, Failure, useChange } from "../shared/dialogs.js";
import { formatCount } from "../shared/format.js";
import { Figure, Loaded, Page, Status, Warning } from "../shared/page.js";
import { type Column, Rows } from "../shared/table.js";
import { common } from "../shared/words.js";
import { Charts, useReadings } from "./charts.js";
import { words } from "./words.js";

const COLORS: Record<NodeState, string> = {
  starting: "blue",
  up: "teal",
  isolated: "orange",
  draining: "yellow",
  removed: "gray",
  down: "red",
};

function reportsOf({ nodes }: ClusterStatus): NodeReport[] {
  return nodes.filter((node) => node.state !== "down");
}

function figure(title: string, read: (report: NodeReport) => number): Column<MemberStatus> {
  return { title, right: true, cell: (node) => (node.state === "down" ? "—" : formatCount(read(node))) };
}

function roleOf(node: MemberStatus): ReactNode {
  if (node.state === "down") return "—";
  if (node.role === "leader") return <Badge>{words.leader}</Badge>;
  if (!node.voter) return words.learner;
  return node.role === "follower" ? words.follower : words.candidate;
}

function stateOf(node: MemberStatus): ReactNode {
  return (
    <Group gap="xs">
      <Status color={COLORS[node.state]}>{words[node.state]}</Status>
      {node.state !== "down" && node.diskFull && <Badge color="red">{words.diskFull}</Badge>}
      {node.state !== "down" && node.staleReads && <Badge color="yellow">{words.staleReads}</Badge>}
    </Group>
  );
}

function Nodes({ status }: { status: ClusterStatus }): ReactNode {
  const { nodes, leaderId, selfId } = status;
  const resume = useChange((id: string) => admin.cluster.setDraining(id, false));
  // A member that is cut off does not know how far behind it is.
  const furthest = Math.max(...reportsOf(status).map(({ appliedIndex }) => appliedIndex));
  const actions = (node: MemberStatus): ReactNode => {
    if (node.state === "down") return null;
    const { id, address, state } = node;
    const button = (label: string, onClick: () => void): ReactNode => (
      <Button
        size="compact-xs"
        ml={6}
        variant="default"
        aria-label={`${label}: ${address}`}
        onClick={onClick}
      >
        {label}
      </Button>
    );
    const lead = (): void =>
      confirm({
        title: `${words.makeLeader}: ${address}`,
        submit: words.makeLeader,
        danger: false,
        children: words.makeLeaderAsk,
        action: () => admin.cluster.transferLeader(id),
      });
    const drain = (): void =>
      confirm({
        title: `${words.drain}: ${address}`,
        submit: words.drain,
        action: () => admin.cluster.setDraining(id, true),
        children: (
          <>
            {words.drainAsk(node.connections)}
            {!nodes.some((other) => other !== node && other.state === "up") && (
              <Warning color="red">{words.lastUp}</Warning>
            )}
          </>
        ),
      });
    return (
      <>
        {state === "up" && node.voter && id !== leaderId && button(words.makeLeader, lead)}
        {state === "draining" && button(words.resume, () => resume.mutate(id))}
        {(state === "up" || state === "isolated") && button(words.drain, drain)}
      </>
    );
  };
  const nameOf = ({ id, address }: MemberStatus): ReactNode => (
    <Group gap="xs">
      <span className="mono" title={id}>
        {address}
      </span>
      {id === selfId && <Badge color="gray">{words.thisNode}</Badge>}
    </Group>
  );
  return (
    <>
      <Failure error={resume.error} />
      <Rows
        rows={nodes}
        keyOf={({ id }) => id}
        columns={[
          { title: words.node, cell: nameOf },
          { title: common.state, cell: stateOf },
          { title: words.role, cell: roleOf },
          figure(words.term, ({ term }) => term),
          figure(words.applied, ({ appliedIndex }) => appliedIndex),
          {
            ...figure(words.lag, ({ lag, appliedIndex }) => Math.max(lag, furthest - appliedIndex)),
            hint: words.lagHint,
          },
          figure(words.connections, ({ connections }) => connections),
          { title: common.actions, right: true, cell: actions },
        ]}
      />
    </>
  );
}

export function ClusterPage(): ReactNode {
  const cluster = useLive(["cluster"], () => admin.cluster.status());
  const readings = useReadings().data ?? [];
  const here = readings.at(-1)?.nodes.find(({ id }) => id === cluster.data?.selfId);
  return (
    <Page title={common.cluster} about={<span className="mono">{cluster.data?.clusterId}</span>}>
      <Loaded query={cluster}>
        {(status) => {
          const { nodes, leaderId } = status;
          const up = nodes.filter(({ state }) => state === "up").length;
          return (
            <>
              {leaderId === null && (
                <Warning color="red" title={words.noLeader}>
                  {words.noLeaderHint}
                </Warning>
              )}
              <SimpleGrid cols={{ base: 2, md: 5 }} spacing="sm">
                <Figure label={words.nodesUp}>
                  <Status color={up === nodes.length ? "teal" : "orange"}>{`${up} / ${nodes.length}`}</Status>
                </Figure>
                <Figure label={words.connections}>
                  {formatCount(reportsOf(status).reduce((sum, { connections }) => sum + connections, 0))}
                </Figure>
                <Figure label={common.services}>{here ? formatCount(here.services) : "—"}</Figure>
                <Figure label={words.instances}>{here ? formatCount(here.instances) : "—"}</Figure>
                <Figure label={common.configs}>{here ? formatCount(here.configs) : "—"}</Figure>
              </SimpleGrid>
              <Nodes status={status} />
              <Charts nodes={nodes} readings={readings} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

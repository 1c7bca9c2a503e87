import { Group, SimpleGrid, Text, Title } from "@mantine/core";
import type { UseQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";
import type { MemberStatus } from "../../model/cluster-status.js";
import type { NodeFigures } from "../../model/console-views.js";
import { admin, queryClient, useLive } from "../shared/api.js";
import { Chart, colorOf } from "./chart.js";
import { words } from "./words.js";

const WINDOW_MS = 300_000;
const READINGS = ["readings"];

export interface Reading {
  atMs: number;
  nodes: NodeFigures[];
}

/** Nodes keep no history of their figures, so the page collects it. */
export function useReadings(): UseQueryResult<Reading[]> {
  return useLive(READINGS, async () => {
    const nodes = await admin.cluster.figures();
    const atMs = Date.now();
    const earlier = queryClient.getQueryData<Reading[]>(READINGS) ?? [];
    return [...earlier.filter((reading) => reading.atMs > atMs - WINDOW_MS), { atMs, nodes }];
  });
}

type Measure = (now: NodeFigures, before: NodeFigures | undefined) => number | null;

/** A counter that has gone down belongs to a node that has restarted. */
function rateOf(counter: "requests" | "pushes" | "cpuSeconds", scale = 1): Measure {
  return (now, before) => {
    if (!before || now.atMs <= before.atMs || now[counter] < before[counter]) return null;
    return (scale * 1000 * (now[counter] - before[counter])) / (now.atMs - before.atMs);
  };
}

const MEASURES = {
  requests: rateOf("requests"),
  pushes: rateOf("pushes"),
  connections: ({ connections }) => connections,
  instances: ({ instances }) => instances,
  cpu: rateOf("cpuSeconds", 100),
  memory: ({ memoryBytes }) => memoryBytes / 2 ** 20,
} satisfies Record<string, Measure>;

export function Charts({ nodes, readings }: { nodes: MemberStatus[]; readings: Reading[] }): ReactNode {
  const times = readings.map(({ atMs }) => atMs / 1000);
  const byNode = nodes.map(({ id }) =>
    readings.map((reading) => reading.nodes.find((node) => node.id === id)),
  );
  return (
    <>
      <Group gap="sm" mt="xs" fz="xs">
        <Title order={2}>{words.charts}</Title>
        <Text size="xs" c="dimmed" mr="auto">
          {words.chartsHint}
        </Text>
        {nodes.map(({ id, address }, at) => (
          <span key={id} className="status">
            <span className="dot" style={{ background: colorOf(at) }} />
            {address}
          </span>
        ))}
      </Group>
      <SimpleGrid cols={{ base: 1, sm: 2, lg: 3 }} spacing="sm">
        {(Object.entries(MEASURES) as [keyof typeof MEASURES, Measure][]).map(([name, measure]) => (
          <Chart
            key={name}
            title={words[name]}
            times={times}
            lines={byNode.map((all) => all.map((now, at) => (now ? measure(now, all[at - 1]) : null)))}
          />
        ))}
      </SimpleGrid>
    </>
  );
}

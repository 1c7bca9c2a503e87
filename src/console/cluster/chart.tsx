import { Group, Text, useComputedColorScheme } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { type ReactNode, useEffect, useRef, useState } from "react";
import uPlot from "uplot";
import "uplot/dist/uPlot.min.css";
import { formatTime } from "../shared/format.js";

const HEIGHT = 150;
const SHORTEST_SPAN_SECONDS = 30;
const COLORS = ["#4c6ef5", "#12b886", "#f76707", "#be4bdb", "#1098ad", "#e64980", "#82c91e"];

export function colorOf(line: number): string {
  return COLORS[line % COLORS.length] as string;
}

function brief(value: number | null | undefined): string {
  if (value === null || value === undefined) return "—";
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: 3 });
}

interface ChartProps {
  title: string;
  /** In seconds. */
  times: number[];
  /** One for each node. Null where it did not answer. */
  lines: (number | null)[][];
}

function spanOf(times: ArrayLike<number>): [from: number, to: number] {
  const last = times[times.length - 1] ?? Date.now() / 1000;
  return [Math.min(times[0] ?? last, last - SHORTEST_SPAN_SECONDS), last];
}

/** Beside the title are the values under the pointer, or else the latest. */
export function Chart({ title, times, lines }: ChartProps): ReactNode {
  const { ref, width } = useElementSize<HTMLDivElement>();
  const place = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const [pointed, setPointed] = useState<number | null>();
  const isDark = useComputedColorScheme() === "dark";
  const lineCount = lines.length;

  useEffect(() => {
    if (!place.current || width === 0) return undefined;
    const axis = { stroke: isDark ? "#9aa2b4" : "#626b7a", font: "11px system-ui", ticks: { show: false } };
    const options: uPlot.Options = {
      width,
      height: HEIGHT,
      padding: [8, 24, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false } },
      scales: {
        // Not from the bounds that are offered, which for one reading span a day.
        x: { range: ({ data: [shown] }) => spanOf(shown ?? []) },
        y: { range: (_plot, _min, max) => [0, Math.max(1, max * 1.15)] },
      },
      axes: [
        {
          ...axis,
          size: 24,
          space: 90,
          grid: { show: false },
          values: (_plot, all) => all.map((at) => formatTime(at * 1000).split(" ")[1] as string),
        },
        { ...axis, size: 44, grid: { stroke: "#8882", width: 1 }, values: (_plot, all) => all.map(brief) },
      ],
      series: [
        {},
        ...Array.from({ length: lineCount }, (_, at) => ({
          stroke: colorOf(at),
          width: 1.75,
          points: { show: false },
        })),
      ],
      hooks: { setCursor: [({ cursor }) => setPointed(cursor.idx)] },
    };
    const drawn = new uPlot(options, undefined, place.current);
    plot.current = drawn;
    return () => drawn.destroy();
  }, [width, lineCount, isDark]);
  useEffect(() => plot.current?.setData([times, ...lines]));

  return (
    <figure className="panel chart">
      <Group component="figcaption" gap="xs" fz="xs">
        <Text size="sm" fw={500} mr="auto">
          {title}
        </Text>
        {[...lines.entries()].map(([at, line]) => (
          <span key={at} className="status">
            <span className="dot" style={{ background: colorOf(at) }} />
            {brief(line.at(pointed ?? -1))}
          </span>
        ))}
      </Group>
      <div ref={ref} style={{ height: HEIGHT, contain: "size" }}>
        <div ref={place} />
      </div>
    </figure>
  );
}

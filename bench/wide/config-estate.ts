import { forEachAtOnce } from "../../src/client/waiting.js";
import { times } from "../../src/load/workload.js";
import type { Bench } from "./bench.js";

export interface EstateConfig {
  namespaceId: string;
  groupName: string;
  dataId: string;
  content: string;
  appName?: string;
  configTags?: string;
}

const CONFIGS_PER_BATCH = 250;

/** Configs of 1 KiB in 20 groups. */
export function estateOf(bench: Bench, count: number, namespaceId = "public"): EstateConfig[] {
  const contents = times(100, () => bench.data.content(1024));
  return bench.data.names("config", count).map((dataId, at) => ({
    namespaceId,
    groupName: `group-${bench.data.below(20)}`,
    dataId,
    content: `${contents[at % contents.length]}\nserial=${at};`,
    appName: `app-${at % 1000}`,
    configTags: `tag-${at % 1000},shared`,
  }));
}

export function publishAll(bench: Bench, configs: EstateConfig[]): Promise<void> {
  const batches = times(Math.ceil(configs.length / CONFIGS_PER_BATCH), (at) =>
    configs.slice(at * CONFIGS_PER_BATCH, (at + 1) * CONFIGS_PER_BATCH),
  );
  const headers = { "Content-Type": "application/json" };
  return forEachAtOnce(batches, 2, (batch) =>
    bench.http("POST /v3/muster/config/batch", {}, { headers, body: JSON.stringify(batch) }),
  );
}

/** As gRPC and version 1 spell it. */
export function named({ namespaceId, groupName, dataId }: Omit<EstateConfig, "content">): {
  tenant: string;
  group: string;
  dataId: string;
} {
  return { tenant: namespaceId, group: groupName, dataId };
}

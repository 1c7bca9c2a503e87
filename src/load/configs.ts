import type { Connection } from "../client/connection.js";
import { DEFAULT_GROUP } from "../model/service.js";
import { CONTENT_LABEL, revisedContent } from "./data.js";
import { RevisedRequest } from "./revised-request.js";
import { call, type Shard } from "./shard.js";
import { inParallel } from "./waiting.js";
import { cycle } from "./workload.js";

export interface Config {
  key: { dataId: string; group: string; tenant: string };
  connection: Connection;
  publication: RevisedRequest;
  /** As of the last acknowledged publication. */
  content(): string;
}

/** Configs that are removed after the run. None is published yet. */
export function makeConfigs(shard: Shard, connections: Connection[], count: number): Config[] {
  const configs = shard.data.names("config", count).map((name, index): Config => {
    const connection = cycle(connections, index);
    const key = { dataId: `${name}.properties`, group: DEFAULT_GROUP, tenant: shard.settings.namespace };
    const content = shard.data.content(shard.settings.contentBytes);
    const template = connection.encode("ConfigPublishRequest", {
      ...key,
      content,
      additionMap: { type: "properties" },
    });
    const publication = new RevisedRequest(template, CONTENT_LABEL, (bytes) => call(connection, bytes));
    return {
      key,
      connection,
      publication,
      content: () => revisedContent(content, publication.acknowledged),
    };
  });
  shard.defer(() =>
    inParallel(
      configs.filter(({ publication }) => publication.sent > 0),
      ({ connection, key }) => connection.request("ConfigRemoveRequest", key),
    ),
  );
  return configs;
}

export function verifyConfigs(shard: Shard, configs: Config[]): Promise<void> {
  const published = configs.filter(({ publication }) => publication.acknowledged > 0);
  return shard.onEveryNode("config", published, async (connection, { key, content }) => {
    const reply = await connection.request("ConfigQueryRequest", key);
    if (reply.content !== content()) {
      throw new Error(`${connection.address} serves ${key.dataId} without its last acknowledged content`);
    }
  });
}

/** Resolves once every node serves them. */
export async function publishConfigs(
  shard: Shard,
  connections: Connection[],
  count: number,
): Promise<Config[]> {
  const configs = makeConfigs(shard, connections, count);
  await shard.each(configs, ({ publication }) => publication.write());
  await verifyConfigs(shard, configs);
  return configs;
}

import protobuf from "protobufjs";
import { CONTENT_LABEL, revisedContent } from "../src/load/data.js";
import { LeanTransport } from "../src/load/lean-transport.js";
import { RevisedRequest } from "../src/load/revised-request.js";
import { inParallel } from "../src/load/waiting.js";
import { cycle, deal, times, type Workload } from "../src/load/workload.js";
import { configPublish } from "../src/load/workloads/config.js";

/** As much of etcd's KV service as is needed. Its three requests all begin with the key. */
const { root } = protobuf.parse(`
  syntax = "proto3";
  message Request { string key = 1; string value = 2; }
  message KeyValue { string value = 5; }
  message RangeResponse { repeated KeyValue kvs = 2; }
`);
const requestType = root.lookupType("Request");
const rangeResponseType = root.lookupType("RangeResponse");

function encode(key: string, value?: string): Buffer {
  return requestType.encode({ key, value }).finish() as Buffer;
}

export class EtcdClient {
  readonly #transport: LeanTransport;

  constructor(
    address: string,
    private readonly timeoutMs: number,
  ) {
    this.#transport = new LeanTransport(address);
  }

  call(method: "Put" | "Range" | "DeleteRange", request: Buffer): Promise<Buffer> {
    return this.#transport.call(`/etcdserverpb.KV/${method}`, request, this.timeoutMs);
  }

  write(key: string, value: string): Promise<unknown> {
    return this.call("Put", encode(key, value));
  }

  async read(key: string): Promise<string | undefined> {
    return rangeResponseType.decode(await this.call("Range", encode(key))).kvs[0]?.value;
  }

  close(): void {
    this.#transport.close();
  }
}

export const ETCD_PUT = import.meta.url;

const put: Workload = {
  summary: "the keys and contents of config-publish, as etcd puts",
  defaults: configPublish.defaults,
  async prepare(shard) {
    const { addresses, configs, contentBytes, namespace } = shard.settings;
    const connect = (address: string): EtcdClient => {
      const client = new EtcdClient(address, shard.timeoutMs);
      shard.defer(() => client.close());
      return client;
    };
    const clients = times(shard.connectionCount, (index) => connect(shard.addressOf(index)));
    const entries = shard.data
      .names("config", Math.max(shard.share(configs), shard.laneCount))
      .map((name, index) => {
        const client = cycle(clients, index);
        const [key, content] = [`${namespace}/${name}`, shard.data.content(contentBytes)];
        return {
          client,
          key,
          content,
          request: new RevisedRequest(encode(key, content), CONTENT_LABEL, (bytes) =>
            client.call("Put", bytes),
          ),
        };
      });
    shard.defer(() => inParallel(entries, ({ client, key }) => client.call("DeleteRange", encode(key))));

    const verify = async (): Promise<void> => {
      const written = entries.filter(({ request }) => request.acknowledged > 0);
      for (const reader of addresses.map(connect)) {
        await shard.each(written, async ({ key, content, request }) => {
          const expected = revisedContent(content, request.acknowledged);
          if ((await reader.read(key)) !== expected)
            throw new Error(`${key} lacks its last acknowledged value`);
        });
      }
    };
    return {
      lanes: deal(
        entries.map(({ request }) => request.write),
        shard.laneCount,
      ),
      verify,
    };
  },
};

export default put;

import { Connection } from "#src/client/index.js";
import { md5 } from "../support/config-commands.js";

/** A config connection that speaks as an SDK does, and keeps what it is pushed. */
export async function connect({ address }, options) {
  const connection = await Connection.open(address, { module: "config", timeoutMs: 30_000, ...options });
  const key = (dataId) => ({ dataId, group: "G", tenant: "" });
  const sdk = {
    connection,
    pushes: [],
    publish: (dataId, content, fields) =>
      connection.send("ConfigPublishRequest", { ...key(dataId), content, ...fields }),
    query: (dataId, fields) => connection.send("ConfigQueryRequest", { ...key(dataId), ...fields }),
    remove: (dataId, fields) => connection.request("ConfigRemoveRequest", { ...key(dataId), ...fields }),
    write: (dataId, content, fields) =>
      connection.request("ConfigPublishRequest", { ...key(dataId), content, ...fields }),
    /** Undefined for a config that is absent. Any other failure throws. */
    async read(dataId) {
      const { body } = await sdk.query(dataId);
      if (body.success || body.errorCode === 300) return body.content;
      throw new Error(body.message);
    },
    async listen(dataId, content, fields) {
      const configListenContexts = [{ ...key(dataId), md5: content ? md5(content) : "", ...fields }];
      return (await connection.request("ConfigBatchListenRequest", { listen: true, configListenContexts }))
        .changedConfigs;
    },
    /** Keeps `held` up to date as an SDK's listener does: by listening, and fetching whatever is reported. */
    async follow(dataId, held) {
      let turn = Promise.resolve();
      const refresh = () => {
        turn = turn
          .catch(() => {})
          .then(async () => {
            while ((await sdk.listen(dataId, held.content)).length > 0) held.content = await sdk.read(dataId);
          });
        return turn;
      };
      // While there is no leader a listen fails, and an SDK tries again.
      const persist = () => refresh().catch(() => connection.isOpen && setTimeout(persist, 50));
      connection.on("push", persist);
      await refresh();
    },
  };
  connection.on("push", (push) => push.type !== "ClientDetectionRequest" && sdk.pushes.push(push));
  return sdk;
}

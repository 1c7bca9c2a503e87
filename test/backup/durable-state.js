/* Writes and reads every kind of durable data through a node's own API. */
import { Connection } from "#src/client/index.js";
import { createUser, ok } from "../access/support.js";

const CONFIG = "/v3/admin/cs/config";
const NAMING = "/v3/admin/ns";
const PAGE = { pageNo: 1, pageSize: 500 };
export const SHOP = { namespaceId: "shop", groupName: "PAY", dataId: "app.yaml" };
const GONE = { ...SHOP, dataId: "gone.txt" };
const DATABASE = { namespaceId: "shop", groupName: "PAY", serviceName: "database" };
const PRIMARY = { ...DATABASE, ip: "127.0.0.1", port: 5432, clusterName: "east", ephemeral: false };
export const EPHEMERAL = { serviceName: "orders", ip: "127.0.0.1", port: 8080 };

/** `admin` calls a node as its administrator. */
export async function writeEveryKind(admin) {
  const write = (place, form) => ok(admin(place, {}, { form }));
  await write("POST /v3/admin/core/namespace", {
    namespaceId: "shop",
    namespaceName: "商店",
    namespaceDesc: "Tills",
  });
  for (const limit of [1, 2]) {
    const details = { type: "yaml", desc: "Limits", appName: "till", configTags: "a,b" };
    await write(`POST ${CONFIG}`, { ...SHOP, ...details, content: `limit: ${limit}\r\nname: 商店\n` });
  }
  await write("POST /v3/muster/config/gray", {
    ...SHOP,
    name: "canary",
    labels: "zone=east",
    content: "limit: 3",
  });
  await write(`POST ${CONFIG}`, { ...SHOP, tag: "blue", content: "limit: 4" });
  await ok(
    admin(`POST ${CONFIG}`, SHOP, { form: { content: "limit: 5" }, headers: { betaIps: "127.0.0.9" } }),
  );
  await write(`POST ${CONFIG}`, {
    ...SHOP,
    dataId: "cipher-key",
    content: "c2VjcmV0",
    encryptedDataKey: "a2V5",
  });
  await write(`POST ${CONFIG}`, { ...GONE, content: "only in the history" });
  await ok(admin(`DELETE ${CONFIG}`, GONE));
  await write("PUT /v3/muster/config/retention", { maxAgeMs: 90 * 86_400_000 });

  await write(`POST ${NAMING}/service`, { ...DATABASE, protectThreshold: 0.5, metadata: '{"tier":"gold"}' });
  await write(`PUT ${NAMING}/cluster`, {
    ...DATABASE,
    clusterName: "east",
    checkPort: 81,
    useInstancePort4Check: false,
    healthChecker: '{"type":"NONE"}',
    metadata: '{"rack":"7"}',
  });
  await write(`POST ${NAMING}/instance`, { ...PRIMARY, weight: 2, metadata: '{"role":"primary"}' });
  await write(`POST ${NAMING}/instance`, { ...PRIMARY, port: 5433 });
  await write(`PUT ${NAMING}/instance`, { ...PRIMARY, weight: 7, enabled: false });
  await write(`PUT ${NAMING}/health/instance`, { ...PRIMARY, port: 5433, healthy: false });
  await write(`PUT ${NAMING}/ops/switches`, { entry: "healthCheckEnabled", value: false });

  await createUser(admin, "till", { "shop:*:*": "r" });
}

/** All that `writeEveryKind` wrote, with the ids and times that the node gave it. */
export async function readEveryKind(admin) {
  const read = async (path, query) => (await ok(admin(`GET ${path}`, query))).json.data;
  const list = async (path, query) => (await read(path, { ...query, ...PAGE })).pageItems;
  const each = (items, look) => Promise.all(items.map(look));
  const historyOf = async (config) =>
    each(await list("/v3/admin/cs/history/list", config), ({ id }) =>
      read("/v3/admin/cs/history", { ...config, nid: id }),
    );
  const { healthCheckEnabled } = await read(`${NAMING}/ops/switches`);
  return {
    namespace: await read("/v3/admin/core/namespace", { namespaceId: "shop" }),
    configs: await each(await list(`${CONFIG}/list`, { namespaceId: "shop" }), ({ dataId }) =>
      read(CONFIG, { ...SHOP, dataId }),
    ),
    grays: await each(await read("/v3/muster/config/gray/list", SHOP), ({ grayName }) =>
      read("/v3/muster/config/gray", { ...SHOP, grayName }),
    ),
    history: [...(await historyOf(SHOP)), ...(await historyOf(GONE))],
    maxAgeMs: (await read("/v3/muster/config/retention")).maxAgeMs,
    service: await read(`${NAMING}/service`, DATABASE),
    instances: await read(`${NAMING}/instance/list`, { ...DATABASE, clusterName: "east" }),
    healthCheckEnabled,
    users: await list("/v3/auth/user/list"),
    roles: await list("/v3/auth/role/list"),
    permissions: await list("/v3/auth/permission/list"),
  };
}

/** Whether the lock was free. It is then held for as long as a lock can be. */
export async function takeLock({ address }, admin, key) {
  const connection = await Connection.open(address, {
    timeoutMs: 20_000,
    headers: { accessToken: admin.token },
  });
  try {
    const lockInstance = { key, lockType: "NACOS_LOCK", expiredTime: 1_800_000 };
    return (await connection.send("LockOperationRequest", { lockOperationEnum: "ACQUIRE", lockInstance }))
      .body.result;
  } finally {
    await connection.close();
  }
}

/** Trace events and the audit trail, which a node keeps beside its replicated state. */
export async function readEvents(admin, untilMs) {
  const read = async (query) =>
    (await ok(admin("GET /v3/muster/events", { ...query, untilMs }))).json.data.events.map(
      ({ nodes, summary, ...stored }) => stored,
    );
  return {
    orders: await read({ service: EPHEMERAL.serviceName }),
    audit: await read({ types: "audit", limit: 3 }),
  };
}

import { configCalls } from "./config-calls.js";
import { host, namingCalls, PAGE } from "./naming-calls.js";
import { http, SETTLE } from "./steps.js";

const USER = { username: "$NS", password: "first password" };
const ROLE = { role: "$NS-role", username: "$NS" };
const GRANT = { role: "$NS-role", resource: "$NS:*:*", action: "r" };

function story(tell) {
  return (version) => {
    if (version === 2) return undefined;
    const [users, roles, permissions] = ["user", "role", "permission"].map((kind) =>
      version === 1 ? `/v1/auth/${kind}s` : `/v3/auth/${kind}`,
    );
    return tell({ users, roles, permissions, list: version === 1 ? "" : "/list", version });
  };
}

const as = (who, steps) => steps.map((step) => ({ ...step, as: who }));

export const ACCOUNT_STORIES = {
  accounts: story(({ users, roles, permissions, list, version }) => {
    const lists = (search) => [
      http(`GET ${users}${list}`, { username: "$NS", search, ...PAGE }),
      http(`GET ${roles}${list}`, { username: "$NS", role: "", search, ...PAGE }),
      http(`GET ${permissions}${list || `?search=${search}`}`, {
        role: GRANT.role,
        search: list ? search : undefined,
        ...PAGE,
      }),
    ];
    return [
      http(`POST ${roles}`, ROLE),
      http(`POST ${permissions}`, GRANT),
      http(`POST ${users}`, USER),
      http(`POST ${users}`, USER),
      http(`POST ${users}`, { username: "$NS-2" }),
      http(`POST ${roles}`, ROLE),
      http(`POST ${roles}`, ROLE),
      http(`POST ${roles}`, { ...ROLE, role: "ROLE_ADMIN" }),
      http(`POST ${permissions}`, GRANT),
      http(`GET ${permissions}`, GRANT),
      http(`GET ${permissions}`, { ...GRANT, action: "w" }),
      ...lists("accurate"),
      ...lists("blur"),
      http(`GET ${users}/search`, { username: "$NS" }),
      http(`GET ${roles}/search`, { role: "$NS" }),
      ...as("stranger", [
        http(`POST ${users}/login`, { ...USER, password: "wrong" }),
        http(`POST ${users}/login`, { username: "$NS-2", password: "any" }),
        http(`POST ${users}/admin`, { password: "too late" }),
        ...(version === 1 ? [http("POST /v1/auth/admin", { password: "too late" })] : []),
        http(`POST ${version === 1 ? "/v1/auth" : users}/login`, USER),
      ]),
      http(`PUT ${users}`, { username: "$NS", newPassword: "second password" }),
      http(`PUT ${users}`, { username: "$NS-2", newPassword: "second password" }),
      http(`DELETE ${permissions}`, GRANT),
      http(`DELETE ${roles}`, ROLE),
      http(`DELETE ${users}`, { username: "$NS" }),
      http(`DELETE ${users}`, { username: "$NS" }),
      ...lists("accurate"),
    ];
  }),
  permissions: story(({ users, roles, permissions, list, version }) => {
    const attempts = (namespace) => {
      const config = configCalls(version, { namespace, group: "shop", dataId: "app.yaml" });
      const service = namingCalls(version, { namespace, groupName: "shop", serviceName: "orders" });
      return [
        config.get(),
        config.query("config-a"),
        config.listen("config-a", ""),
        config.publish("one"),
        config.write("config-a", "one"),
        service.list(),
        service.query("naming-a"),
        service.register(host(1001)),
        service.provide("naming-a", host(1001)),
      ];
    };
    return [
      http(`POST ${users}`, USER),
      http(`POST ${roles}`, ROLE),
      http(`POST ${permissions}`, GRANT),
      SETTLE,
      ...as("stranger", [...attempts("$NS"), http(`POST ${users}/login`, USER)]),
      ...as("user", [
        ...attempts("$NS"),
        ...attempts("$NS-other"),
        http(`GET ${users}${list}`, { search: "accurate", ...PAGE }),
      ]),
    ];
  }),
};

import { ok } from "../../access/support.js";
import { Apps } from "./apps.js";
import { GROUP } from "./checks.js";
import { addressesOf } from "./cluster.js";
import { SDK_IP } from "./java.js";

export const buildSpring = () => Apps.build("spring", "SpringApp");

/** Both applications import this config, and refresh their greeting when it changes. */
export function setGreeting(http, greeting) {
  const config = { dataId: "shop.yaml", group: GROUP, type: "yaml", content: `greeting: ${greeting}\n` };
  return ok(http("POST /v1/cs/configs", {}, { form: config }));
}

/** The properties of the application `name`, on a cluster of `nodes` that knows `account`. */
export function springProperties(name, { nodes, account }) {
  return {
    "spring.application.name": name,
    "spring.config.import": "nacos:shop.yaml",
    "spring.cloud.nacos.server-addr": addressesOf(nodes).join(),
    ...Object.fromEntries(
      Object.entries(account).map(([key, value]) => [`spring.cloud.nacos.${key}`, value]),
    ),
    // The balancer's own cache would hide a wrong list for 35 s. Nothing retries a call, either.
    "spring.cloud.loadbalancer.cache.enabled": false,
    "spring.cloud.nacos.discovery.graceful-shutdown-wait-time": 5000,
    "spring.cloud.nacos.discovery.ip": SDK_IP,
    "spring.cloud.inetutils.ignored-interfaces": ".*",
    "server.address": SDK_IP,
    "server.port": 0,
    "spring.main.banner-mode": "off",
    "logging.level.root": process.env.INTEROP_SDK_LOG ?? "off",
    "file.encoding": "UTF-8",
  };
}

import { quote, ServerError } from "../../base/errors.js";
import { DEFAULT_BEAT_TIMINGS } from "../../model/instance.js";
import { readNamingTotals } from "../../operations/client-views.js";
import { checkReadiness } from "../../operations/monitoring.js";
import { readSwitches, setSwitches } from "../../operations/switches.js";
import { CACHE_MILLIS } from "../../wire/hosts.js";
import type { Call } from "./call.js";
import { type Route, under } from "./route.js";

const OPERATOR = ["/v1/ns/operator", "/v1/ns/ops", "/v2/ns/operator", "/v2/ns/ops", "/v3/admin/ns/ops"];

/** Switches in Nacos, and facts here. */
const FIXED_SWITCHES: Record<string, boolean | number> = {
  clientBeatInterval: DEFAULT_BEAT_TIMINGS.intervalMs,
  defaultPushCacheMillis: CACHE_MILLIS,
  pushCacheMillis: CACHE_MILLIS,
  pushEnabled: true,
  distroEnabled: true,
  lightBeatEnabled: true,
  defaultInstanceEphemeral: true,
};

async function setSwitch(call: Call): Promise<string> {
  const entry = call.text("entry") as string;
  if (entry === "check" || entry === "healthCheckEnabled") {
    await call.run(setSwitches, { healthChecks: call.boolean("value") });
  } else if (entry === "expireInstance") {
    await call.run(setSwitches, { expireInstances: call.boolean("value") });
  } else if (!Object.hasOwn(FIXED_SWITCHES, entry)) {
    throw new ServerError(
      "unsupported",
      `there is no switch ${quote(entry)}; only healthCheckEnabled and expireInstance can be changed`,
    );
  } else if (call.text("value")?.toLowerCase() !== String(FIXED_SWITCHES[entry])) {
    throw new ServerError("unsupported", `${entry} is always ${FIXED_SWITCHES[entry]}`);
  }
  return "ok";
}

async function status(call: Call): Promise<object> {
  await call.run(checkReadiness);
  if (call.boolean("onlyStatus") ?? true) return { status: "UP" };
  const { services, instances, subscriptions, clients } = await call.run(readNamingTotals);
  return {
    status: "UP",
    serviceCount: services,
    instanceCount: instances,
    subscribeCount: subscriptions,
    clientCount: clients.connection + clients.heartbeat + clients.persistent,
    connectionBasedClientCount: clients.connection,
    ephemeralIpPortClientCount: clients.heartbeat,
    persistentIpPortClientCount: clients.persistent,
  };
}

export const OPERATOR_ROUTES: Route[] = [
  {
    at: under(OPERATOR, "GET", "/metrics"),
    summary: "Report the registry's status, which SDKs probe, and with `onlyStatus=false` its totals",
    takes: "onlyStatus",
    open: true,
    serve: status,
  },
  {
    at: under(OPERATOR, "GET", "/switches"),
    summary: "Read the switches",
    async serve(call): Promise<object> {
      const { healthChecks, expireInstances } = await call.run(readSwitches);
      return { ...FIXED_SWITCHES, healthCheckEnabled: healthChecks, expireInstance: expireInstances };
    },
  },
  {
    at: under(OPERATOR, "PUT", "/switches"),
    summary: "Turn active health checks, or expiry, on or off for the whole cluster",
    takes: "entry* value*",
    serve: setSwitch,
  },
];

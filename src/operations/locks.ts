import { hash } from "node:crypto";
import { z } from "zod";
import type { Claim } from "../model/access.js";
import { DEFAULT_NAMESPACE } from "../model/namespace.js";
import { configClaim } from "./config-fields.js";
import { propose } from "./config-state.js";
import { text, unsetAs } from "./fields.js";
import { operation } from "./operation.js";

const DEFAULT_LEASE_MS = 30_000;
const MAX_LEASE_MS = 30 * 60_000;
/** Locks have no namespace or group of their own, so permissions see them as configs of this group. */
const LOCK_GROUP = "NACOS_LOCK";

const key = text(1024).min(1);

/** Of one short form whatever the key holds, as the store needs. */
function lockIdOf(key: string): string {
  return hash("sha256", key, "base64url");
}

function onLock({ key }: { key: string }): Claim[] {
  return [configClaim("write", { namespace: DEFAULT_NAMESPACE, group: LOCK_GROUP, dataId: key })];
}

/** Never waits: says whether the lock was free. A negative lease means the default. */
export const acquireLock = operation({
  name: "lock.acquire",
  input: z.object({ key, leaseMs: unsetAs(z.number(), -1) }),
  claims: onLock,
  handle: ({ key, leaseMs }, _caller, services) =>
    propose(services, "acquireLock", {
      lockId: lockIdOf(key),
      nowMs: services.clock.wallMs(),
      leaseMs: leaseMs < 0 ? DEFAULT_LEASE_MS : Math.min(leaseMs, MAX_LEASE_MS),
    }),
});

/** Says whether the lock was held, by anybody. */
export const releaseLock = operation({
  name: "lock.release",
  input: z.object({ key }),
  claims: onLock,
  handle: ({ key }, _caller, services) =>
    propose(services, "releaseLock", { lockId: lockIdOf(key), nowMs: services.clock.wallMs() }),
});

import { ServerError } from "../../base/errors.js";
import { acquireLock, releaseLock } from "../../operations/locks.js";
import { isJsonObject } from "../../wire/json-body.js";
import type { Routes } from "./route.js";

export const LOCK_ROUTES: Routes = {
  LockOperationRequest: {
    replyType: "LockOperationResponse",
    failureFields: { result: false },
    async serve({ lockOperationEnum, lockInstance }, call) {
      const { key, lockType, expiredTime } = isJsonObject(lockInstance)
        ? lockInstance
        : ({} as Record<string, unknown>);
      if (lockType !== "NACOS_LOCK")
        throw new ServerError("invalid", "lockInstance.lockType must be NACOS_LOCK");
      if (lockOperationEnum === "ACQUIRE")
        return { result: await call.run(acquireLock, { key, leaseMs: expiredTime }) };
      if (lockOperationEnum === "RELEASE") return { result: await call.run(releaseLock, { key }) };
      throw new ServerError("invalid", "lockOperationEnum must be ACQUIRE or RELEASE");
    },
  },
};

import { type Failure, ServerError } from "../base/errors.js";
import { LIMITS } from "../base/limits.js";
import type { ServiceDetail } from "../model/naming-views.js";
import type { NamingCommand, NamingResult } from "../model/service-settings.js";
import { keyOf, type ServiceInput } from "./naming-fields.js";
import { currentView } from "./naming-views.js";
import type { Services } from "./services.js";

const REFUSALS: Record<Exclude<NamingResult, "done">, Failure> = {
  "no-instance": { code: "not-found", message: "no such instance" },
  "service-exists": { code: "conflict", message: "the service already exists" },
  "service-not-empty": { code: "conflict", message: "the service still has instances" },
  "password-needed": {
    code: "invalid",
    message: "the password (pwd) must be given again to change a MySQL check's user or statement",
  },
  "too-large": {
    code: "invalid",
    message: `metadata would be longer than ${LIMITS.metadataCharacters} characters`,
  },
};

export function refusal(result: keyof typeof REFUSALS): ServerError {
  return ServerError.from(REFUSALS[result]);
}

/** Resolves once a majority has synced the command and this node has applied it. */
export async function commit({ consensus }: Services, command: NamingCommand): Promise<void> {
  const result = await consensus.propose<NamingResult>("naming", command);
  if (result !== "done") throw refusal(result);
}

export function currentService(services: Services, input: ServiceInput): Promise<ServiceDetail> {
  const key = keyOf(input);
  return currentView(services, key, (views) => views.ask("detail", key));
}

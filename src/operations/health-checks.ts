import { z } from "zod";
import { ServerError } from "../base/errors.js";
import { checkedHostOf, checkHeadersOf } from "../model/health-check.js";
import { DEFAULT_CLUSTER } from "../model/instance.js";
import type { CheckerEdit, ClusterChange, HealthChecker } from "../model/service-settings.js";
import { isJsonObject } from "../wire/json-body.js";
import { freeText, plainName, text, unsetAs, wholeNumber } from "./fields.js";
import { keyOf, metadata, onService, type ServiceInput, serviceFields } from "./naming-fields.js";
import { commit, currentService } from "./naming-log.js";
import { operation } from "./operation.js";
import { metadataPatch } from "./service-settings.js";
import type { Services } from "./services.js";

/* A check must reach its instance and nothing else, so whatever could name another target is refused. */

const HEADER_NAME = /^[\w!#$%&'*+.^`~-]+$/;
/** These would make the request something other than one plain GET. */
const FRAMING_HEADER = /^(connection|content-length|expect|transfer-encoding|upgrade)$/i;

const path = text(2048)
  .regex(/^[!-[\]-~]*$/, "may hold only visible ASCII characters and no backslash; percent-encode others")
  .regex(/^(?!\/\/|[a-z][a-z\d+.-]*:)/i, "must be a path on the instance, such as /health, and not a URL");

const headers = text(8192)
  .regex(/^[ -~]*$/, "may hold only printable ASCII characters, with no line break")
  .refine(
    (given) => checkHeadersOf(given).every(([name]) => HEADER_NAME.test(name)),
    "must be name:value pairs joined by |",
  )
  .refine(
    (given) => !checkHeadersOf(given).some(([name]) => FRAMING_HEADER.test(name)),
    "may not set Connection, Content-Length, Expect, Transfer-Encoding or Upgrade",
  );

const healthChecker: z.ZodType<CheckerEdit> = z.preprocess(
  (given) =>
    isJsonObject(given) && typeof given.type === "string"
      ? { ...given, type: given.type.toUpperCase() }
      : given,
  z.discriminatedUnion(
    "type",
    [
      z.object({ type: z.enum(["TCP", "NONE"]) }),
      z.object({
        type: z.literal("HTTP"),
        path: unsetAs(path, ""),
        headers: unsetAs(headers, ""),
        expectedResponseCode: unsetAs(wholeNumber(200, 599), 200),
      }),
      z.object({
        type: z.literal("MYSQL"),
        user: freeText(128).refine((user) => user !== "", "may not be empty"),
        pwd: text(1024).nullish(),
        cmd: freeText(4096).refine((cmd) => /\S/.test(cmd), "may not be empty"),
      }),
    ],
    "must be one of TCP, HTTP, MYSQL and NONE",
  ),
);

/** For the address of a persistent instance, which checks will connect to. */
export function checkProbeable(ip: string): void {
  if (checkedHostOf(ip) === undefined) {
    throw new ServerError("invalid", "ip of a persistent instance must be one IP address or host name");
  }
}

export function withoutPassword(checker: HealthChecker): CheckerEdit {
  return checker.type === "MYSQL" ? { ...checker, pwd: undefined } : checker;
}

const check = z
  .object({ checkPort: wholeNumber(0, 65_535), useInstancePort4Check: z.boolean(), healthChecker })
  .refine(
    (input) => input.checkPort > 0 || input.useInstancePort4Check || input.healthChecker.type === "NONE",
    {
      path: ["checkPort"],
      error: "may be 0 only with useInstancePort4Check",
    },
  );
const clusterFields = { ...serviceFields, clusterName: unsetAs(plainName, DEFAULT_CLUSTER) };

async function changeCluster(
  services: Services,
  input: ServiceInput & { clusterName: string },
  given: z.infer<typeof check> | undefined,
  metadataEdit: Pick<ClusterChange, "metadataJson" | "metadataPatch">,
): Promise<void> {
  await currentService(services, input);
  const cluster = {
    name: input.clusterName,
    checker: given?.healthChecker,
    checkPort: given?.checkPort,
    useInstancePort: given?.useInstancePort4Check,
    ...metadataEdit,
  };
  await commit(services, { type: "set-cluster", service: keyOf(input), cluster });
}

export const setCluster = operation({
  name: "cluster.set",
  input: check.safeExtend({ ...clusterFields, metadata }),
  claims: onService("write"),
  handle: (input, _caller, services) =>
    changeCluster(services, input, input, { metadataJson: input.metadata }),
});

/** What is not given stays as it is. */
export const editCluster = operation({
  name: "cluster.edit",
  input: z.object({ ...clusterFields, check: check.optional(), metadataPatch }),
  claims: onService("write"),
  handle: (input, _caller, services) =>
    changeCluster(services, input, input.check, { metadataPatch: input.metadataPatch }),
});

import { z } from "zod";
import { ServerError } from "../base/errors.js";
import { checkedHostOf, checkHeadersOf } from "../model/health-check.js";
import { DEFAULT_CLUSTER } from "../model/instance.js";
import type { CheckerEdit, HealthChecker } from "../model/service-settings.js";
import { isJsonObject } from "../wire/json-body.js";
import { plainName, text, unsetAs, wholeNumber } from "./fields.js";
import { keyOf, metadata, onService, serviceFields } from "./naming-fields.js";
import { commit, currentService } from "./naming-log.js";
import { operation } from "./operation.js";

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
        user: text(128).min(1, "may not be empty"),
        pwd: text(1024).nullish(),
        cmd: text(4096).regex(/\S/, "may not be empty"),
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

/**
 * No route shows a password, so one that is left out is kept. It is kept only for the same user and statement,
 * or whoever may edit the cluster could run any statement without knowing it.
 */
function withPassword(given: CheckerEdit, stored: HealthChecker | undefined): HealthChecker {
  if (given.type !== "MYSQL") return given;
  if (typeof given.pwd === "string" || stored?.type !== "MYSQL" || stored.pwd === "")
    return { ...given, pwd: given.pwd ?? "" };
  if (given.user === stored.user && given.cmd === stored.cmd) return stored;
  throw new ServerError(
    "invalid",
    "the password (pwd) must be given again to change a MySQL check's user or statement",
  );
}

export const setCluster = operation({
  name: "cluster.set",
  input: z
    .object({
      ...serviceFields,
      clusterName: unsetAs(plainName, DEFAULT_CLUSTER),
      checkPort: wholeNumber(0, 65_535),
      useInstancePort4Check: z.boolean(),
      healthChecker,
      metadata,
    })
    .refine(
      (input) => input.checkPort > 0 || input.useInstancePort4Check || input.healthChecker.type === "NONE",
      {
        path: ["checkPort"],
        error: "may be 0 only with useInstancePort4Check",
      },
    ),
  claims: onService("write"),
  async handle(input, _caller, services) {
    const { clusters } = await currentService(services, input);
    const stored = clusters.find(({ name }) => name === input.clusterName);
    await commit(services, {
      type: "set-cluster",
      service: keyOf(input),
      cluster: {
        name: input.clusterName,
        checker: withPassword(input.healthChecker, stored?.checker),
        checkPort: input.checkPort,
        useInstancePort: input.useInstancePort4Check,
        metadataJson: input.metadata,
      },
    });
  },
});

import { z } from "zod";
import { configKey, MAX_CONTENT_BYTES } from "../model/config.js";
import {
  authorField,
  configClaim,
  grayVersionName,
  nameFields,
  onConfig,
  originOf,
  recordId,
  writeFields,
  writeOf,
} from "./config-fields.js";
import { propose, throwIfRefused } from "./config-state.js";
import { listOf, text, unsetAs } from "./fields.js";
import { operation } from "./operation.js";

/** One entry is applied in one go, so this bounds how long it can hold the state thread. */
export const MAX_CONFIGS_PER_ENTRY = 256;
const MAX_CONFIGS_PER_REMOVAL = 1000;

/** Publishes the main version or, with `betaIps`, `tag` or `grayLabels`, a gray one. */
export const publishConfig = operation({
  name: "config.publish",
  input: z.object({ ...writeFields, ...authorField }),
  claims: onConfig("write"),
  handle: (input, caller, services) =>
    propose(services, "publish", {
      writes: [writeOf(input)],
      origin: originOf(input, caller, services),
    }).then(throwIfRefused),
});

const batch = listOf(z.object(writeFields), MAX_CONFIGS_PER_ENTRY).pipe(
  z
    .custom<z.output<z.ZodObject<typeof writeFields>>[]>()
    .refine((writes) => new Set(writes.map(configKey)).size === writes.length, "names a config twice")
    .refine(
      (writes) => writes.reduce((bytes, { content }) => bytes + content.length, 0) <= MAX_CONTENT_BYTES,
      `hold more than ${MAX_CONTENT_BYTES} bytes together`,
    ),
);

/** All or none, each with its own condition. */
export const publishConfigs = operation({
  name: "config.publish-batch",
  input: z.object({ configs: batch, ...authorField }),
  claims: ({ configs }) => configs.map((name) => configClaim("write", name)),
  handle: (input, caller, services) =>
    propose(services, "publish", {
      writes: input.configs.map(writeOf),
      origin: originOf(input, caller, services),
    }).then(throwIfRefused),
});

/** Removes a config with all its versions or, given `gray`, abandons that gray version. Absent is no error. */
export const removeConfig = operation({
  name: "config.remove",
  input: z.object({ ...nameFields, gray: unsetAs(grayVersionName, undefined), ...authorField }),
  claims: onConfig("write"),
  handle: (input, caller, services) =>
    propose(services, "remove", {
      keys: [configKey(input)],
      gray: input.gray,
      origin: originOf(input, caller, services),
    }),
});

export const removeConfigs = operation({
  name: "config.remove-batch",
  input: z.object({ configs: listOf(z.object(nameFields), MAX_CONFIGS_PER_REMOVAL), ...authorField }),
  claims: ({ configs }) => configs.map((name) => configClaim("write", name)),
  async handle(input, caller, services) {
    // An empty list needs no permission, so it must not reach the log.
    if (input.configs.length === 0) return;
    await propose(services, "remove", {
      keys: input.configs.map(configKey),
      origin: originOf(input, caller, services),
    });
  },
});

const expectedMd5 = unsetAs(text(64), undefined);

/** Makes a gray version the main one, in one step. */
export const promoteGray = operation({
  name: "config.promote",
  input: z.object({
    ...nameFields,
    gray: grayVersionName.min(1),
    replaces: expectedMd5,
    grayMd5: expectedMd5,
    ...authorField,
  }),
  claims: onConfig("write"),
  handle: (input, caller, services) =>
    propose(services, "promote", {
      key: configKey(input),
      gray: input.gray,
      replaces: input.replaces,
      grayMd5: input.grayMd5,
      origin: originOf(input, caller, services),
    }).then(throwIfRefused),
});

/** Brings back what a revision replaced or, with `to: "after"`, what it wrote. */
export const rollBackConfig = operation({
  name: "config.rollback",
  input: z.object({
    ...nameFields,
    revisionId: recordId,
    to: unsetAs(z.enum(["before", "after"], 'must be "before" or "after"'), "before"),
    replaces: expectedMd5,
    ...authorField,
  }),
  claims: onConfig("write"),
  handle(input, caller, services) {
    const { revisionId, to, replaces } = input;
    const origin = originOf(input, caller, services);
    return propose(services, "rollback", { key: configKey(input), revisionId, to, replaces, origin }).then(
      throwIfRefused,
    );
  },
});

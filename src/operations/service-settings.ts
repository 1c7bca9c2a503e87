import { z } from "zod";
import { LIMITS } from "../base/limits.js";
import { NAMING_VIEWS } from "../runtime/protocols/naming.js";
import { isJsonObject } from "../wire/json-body.js";
import { flag, unsetAs } from "./fields.js";
import { keyOf, metadata, onService, serviceFields } from "./naming-fields.js";
import { commit, currentService, refusal } from "./naming-log.js";
import { operation } from "./operation.js";

const protectThreshold = z.number().refine((value) => value >= 0 && value <= 1, "must be from 0 to 1");

/** It may remove a full set of entries and add another. */
const PATCH_CHARACTERS = 4 * LIMITS.metadataCharacters;

export const metadataPatch = z
  .unknown()
  .refine(
    (given) =>
      isJsonObject(given) &&
      Object.values(given).every((value) => value === null || typeof value === "string"),
    "must be an object with a text for each key to set, and null for each to remove",
  )
  .transform((given) => JSON.stringify(given))
  .refine((json) => json.length <= PATCH_CHARACTERS, `is longer than ${PATCH_CHARACTERS} characters`)
  .optional();

export const createService = operation({
  name: "service.create",
  input: z.object({
    ...serviceFields,
    protectThreshold: unsetAs(protectThreshold, 0),
    metadata,
    ephemeral: flag,
  }),
  claims: onService("write"),
  async handle(input, _caller, services) {
    await services.consensus.readBarrier();
    if (await services.office.mailbox(NAMING_VIEWS).ask("detail", keyOf(input)))
      throw refusal("service-exists");
    const settings = {
      protectThreshold: input.protectThreshold,
      metadataJson: input.metadata,
      ephemeral: input.ephemeral,
    };
    await commit(services, { type: "create-service", service: keyOf(input), settings });
  },
});

/** What is not given stays as it is. */
export const updateService = operation({
  name: "service.update",
  input: z.object({
    ...serviceFields,
    protectThreshold: protectThreshold.optional(),
    metadata: z.object({ json: metadata }).optional(),
    metadataPatch,
  }),
  claims: onService("write"),
  async handle(input, _caller, services) {
    const { ephemeral } = await currentService(services, input);
    const settings = {
      protectThreshold: input.protectThreshold,
      metadataJson: input.metadata?.json,
      metadataPatch: input.metadataPatch,
      ephemeral,
    };
    await commit(services, { type: "update-service", service: keyOf(input), settings });
  },
});

export const deleteService = operation({
  name: "service.delete",
  input: z.object(serviceFields),
  claims: onService("write"),
  async handle(input, _caller, services) {
    if ((await currentService(services, input)).hostCount > 0) throw refusal("service-not-empty");
    await commit(services, { type: "delete-service", service: keyOf(input) });
  },
});

export const describeService = operation({
  name: "service.describe",
  input: z.object(serviceFields),
  claims: onService("read"),
  handle: (input, _caller, services) => currentService(services, input),
});

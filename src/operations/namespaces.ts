import { randomUUID } from "node:crypto";
import { z } from "zod";
import { ADMINISTER } from "../model/access.js";
import { canonicalNamespace, DEFAULT_NAMESPACE } from "../model/namespace.js";
import { configNamespace } from "./config-fields.js";
import { currentConfigs, propose, throwIfRefused } from "./config-state.js";
import { nothing, plainName, text, unsetAs } from "./fields.js";
import { operation } from "./operation.js";

const labelFields = {
  name: text(256).regex(/^[^@#$%^&*]+$/, "may not hold any of @ # $ % ^ & *"),
  description: unsetAs(text(256), ""),
};

const customId = configNamespace.refine(
  (id) => id !== DEFAULT_NAMESPACE,
  "is the default namespace, which cannot be changed",
);

/** The default namespace first. One that holds configs is listed even if it is not `declared`. */
export const listNamespaces = operation({
  name: "namespace.list",
  input: nothing,
  claims: () => [],
  handle: async (_input, _caller, services) => (await currentConfigs(services)).ask("namespaces", undefined),
});

/** Answers for any id: `declared` says whether the namespace was created. */
export const getNamespace = operation({
  name: "namespace.get",
  input: z.object({ id: configNamespace }),
  claims: () => [],
  handle: async ({ id }, _caller, services) => (await currentConfigs(services)).ask("namespace", id),
});

/** Gives the id, which is a new UUID unless one is asked for. */
export const createNamespace = operation({
  name: "namespace.create",
  input: z.object({ id: unsetAs(plainName, undefined), ...labelFields }),
  claims: () => [ADMINISTER],
  async handle({ id: asked, ...label }, _caller, services) {
    const id = asked ? canonicalNamespace(asked) : randomUUID();
    throwIfRefused(await propose(services, "createNamespace", { id, label }));
    return id;
  },
});

export const updateNamespace = operation({
  name: "namespace.update",
  input: z.object({ id: customId, ...labelFields }),
  claims: () => [ADMINISTER],
  handle: ({ id, ...label }, _caller, services) =>
    propose(services, "updateNamespace", { id, label }).then(throwIfRefused),
});

export const removeNamespace = operation({
  name: "namespace.remove",
  input: z.object({ id: customId }),
  claims: () => [ADMINISTER],
  handle: ({ id }, _caller, services) => propose(services, "removeNamespace", { id }),
});

import { randomUUID } from "node:crypto";
import { z } from "zod";
import { ADMINISTER, listing } from "../model/access.js";
import type { Allows } from "../model/access-grants.js";
import { canonicalNamespace, DEFAULT_NAMESPACE, type Namespace } from "../model/namespace.js";
import { configClaim, configNamespace } from "./config-fields.js";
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

/** A user sees the namespaces in which it may read anything, and counts only configs that it may read. */
function shownTo(allows: Allows, found: Namespace): Namespace | undefined {
  const namespace = found.id;
  if (!allows(listing("config", namespace)) && !allows(listing("naming", namespace))) return undefined;
  return allows(configClaim("read", { namespace, group: "*", dataId: "*" }))
    ? found
    : { ...found, configCount: 0 };
}

/** The default namespace first. One that holds configs is listed even if it is not `declared`. */
export const listNamespaces = operation({
  name: "namespace.list",
  input: nothing,
  claims: () => [],
  handle: async (_input, _caller, services) => (await currentConfigs(services)).ask("namespaces", undefined),
  filter: (all, allows) => all.flatMap((one) => shownTo(allows, one) ?? []),
});

/** Answers for any id: `declared` says whether the namespace was created. */
export const getNamespace = operation({
  name: "namespace.get",
  input: z.object({ id: configNamespace }),
  claims: () => [],
  handle: async ({ id }, _caller, services) => (await currentConfigs(services)).ask("namespace", id),
  filter: (found, allows, { id }) =>
    shownTo(allows, found) ?? { id, name: id, description: "", configCount: 0, declared: false },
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

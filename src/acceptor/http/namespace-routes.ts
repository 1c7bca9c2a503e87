import { quote, ServerError } from "../../base/errors.js";
import { DEFAULT_NAMESPACE, type Namespace } from "../../model/namespace.js";
import {
  createNamespace,
  getNamespace,
  listNamespaces,
  removeNamespace,
  updateNamespace,
} from "../../operations/namespaces.js";
import type { Call } from "./call.js";
import { shownNamespace } from "./config-parameters.js";
import { HttpError } from "./failures.js";
import { restResult } from "./reply.js";
import { type ApiVersion, type Route, under } from "./route.js";

const V1 = "/v1/console/namespaces";
const LATER = ["/v2/console/namespace", "/v3/admin/core/namespace"];

/** What Nacos shows by default. It limits nothing here. */
const QUOTA = 200;
const TYPES = { builtIn: 0, custom: 2 };

function namespaceShape({ id, name, description, configCount }: Namespace, version: ApiVersion): object {
  return {
    namespace: shownNamespace(id, version),
    namespaceShowName: name,
    namespaceDesc: description || null,
    quota: QUOTA,
    configCount,
    type: id === DEFAULT_NAMESPACE ? TYPES.builtIn : TYPES.custom,
  };
}

function labelIn(call: Call, id: string, name: string): object {
  return { id: call.text(id), name: call.text(name), description: call.text("namespaceDesc") };
}

async function isDeclared(call: Call, parameter: string): Promise<boolean> {
  const id = call.text(parameter);
  return id !== undefined && (await call.run(getNamespace, { id })).declared;
}

function falseOnConflict(error: unknown): false {
  if (error instanceof ServerError && error.code === "conflict") return false;
  throw error;
}

export const NAMESPACE_ROUTES: Route[] = [
  {
    at: [`GET ${V1}`, ...under(LATER, "GET", "/list")],
    summary: "List namespaces",
    async serve(call) {
      const shapes = (await call.run(listNamespaces)).map((namespace) =>
        namespaceShape(namespace, call.version),
      );
      return call.version === 1 ? restResult(shapes) : shapes;
    },
  },
  {
    at: [`GET ${V1}?show=all`, ...under(LATER, "GET")],
    summary: "Describe a namespace",
    takes: "namespaceId",
    async serve(call) {
      const namespace = await call.run(getNamespace, { id: call.text("namespaceId") });
      if (namespace.declared || namespace.configCount > 0) return namespaceShape(namespace, call.version);
      throw new HttpError([404, "noNamespace"], `no such namespace: ${quote(namespace.id)}`);
    },
  },
  {
    at: [`GET ${V1}?checkNamespaceIdExist=true`],
    summary: "Tell whether a namespace exists",
    takes: "customNamespaceId",
    serve: (call) => isDeclared(call, "customNamespaceId"),
  },
  {
    at: ["GET /v3/admin/core/namespace/check"],
    summary: "Tell whether a namespace exists",
    takes: "namespaceId*",
    serve: (call) => isDeclared(call, "namespaceId").then(Number),
  },
  {
    at: [`POST ${V1}`],
    summary: "Create a namespace",
    takes: "customNamespaceId namespaceName* namespaceDesc",
    serve: (call) =>
      call
        .run(createNamespace, labelIn(call, "customNamespaceId", "namespaceName"))
        .then(() => true, falseOnConflict),
  },
  {
    at: under(LATER, "POST"),
    summary: "Create a namespace",
    takes: "namespaceId namespaceName* namespaceDesc",
    failures: { conflict: [400, "badNamespace"] },
    serve: (call) =>
      call.run(createNamespace, labelIn(call, "namespaceId", "namespaceName")).then(() => true),
  },
  {
    at: [`PUT ${V1}`],
    summary: "Change a namespace's name and description",
    takes: "namespace* namespaceShowName* namespaceDesc",
    serve: (call) =>
      call.run(updateNamespace, labelIn(call, "namespace", "namespaceShowName")).then(() => true),
  },
  {
    at: under(LATER, "PUT"),
    summary: "Change a namespace's name and description",
    takes: "namespaceId* namespaceName* namespaceDesc",
    failures: { "not-found": [404, "noNamespace"] },
    serve: (call) =>
      call.run(updateNamespace, labelIn(call, "namespaceId", "namespaceName")).then(() => true),
  },
  {
    at: under([V1, ...LATER], "DELETE"),
    summary: "Delete a namespace; its configs and services stay",
    takes: "namespaceId*",
    serve: (call) => call.run(removeNamespace, { id: call.text("namespaceId") }).then(() => true),
  },
];

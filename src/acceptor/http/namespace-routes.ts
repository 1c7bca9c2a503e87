import { quote } from "../../base/errors.js";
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
import { HttpError, on } from "./failures.js";
import { enveloped } from "./reply.js";
import { type ApiVersion, type Route, under } from "./route.js";

const V1 = "/v1/console/namespaces";
const LATER = ["/v2/console/namespace", "/v3/admin/core/namespace"];

/** What Nacos shows by default. It limits nothing here. */
const QUOTA = 200;
const BUILT_IN_TYPE = 0;
/** In version 3, type 2 is that of the MCP registry. */
const CUSTOM_TYPES = { 1: 2, 2: 2, 3: 1 };

function namespaceShape({ id, name, description, configCount }: Namespace, version: ApiVersion): object {
  return {
    namespace: shownNamespace(id, version),
    namespaceShowName: name,
    namespaceDesc: description || null,
    quota: QUOTA,
    configCount,
    type: id === DEFAULT_NAMESPACE ? BUILT_IN_TYPE : CUSTOM_TYPES[version],
  };
}

function labelIn(call: Call, id: string, name: string): object {
  return { id: call.text(id), name: call.text(name), description: call.text("namespaceDesc") };
}

async function isDeclared(call: Call, parameter: string): Promise<boolean> {
  const id = call.text(parameter);
  return id !== undefined && (await call.run(getNamespace, { id })).declared;
}

/** False if it exists already. */
function create(call: Call, id: string): Promise<boolean> {
  return call.run(createNamespace, labelIn(call, id, "namespaceName")).then(
    () => true,
    on("conflict", () => false),
  );
}

export const NAMESPACE_ROUTES: Route[] = [
  {
    at: [`GET ${V1}`, ...under(LATER, "GET", "/list")],
    summary: "List namespaces",
    async serve(call) {
      const shapes = (await call.run(listNamespaces)).map((namespace) =>
        namespaceShape(namespace, call.version),
      );
      return enveloped(call, shapes);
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
    serve: (call) => create(call, "customNamespaceId"),
  },
  {
    at: under(LATER, "POST"),
    summary: "Create a namespace",
    takes: "namespaceId namespaceName* namespaceDesc",
    async serve(call) {
      if (await create(call, "namespaceId")) return true;
      throw new HttpError(
        [400, call.version === 2 ? "badNamespace" : "namespaceExists"],
        "the namespace exists already",
      );
    },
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

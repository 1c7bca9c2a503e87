import type { Endpoint } from "./route.js";

const TYPED_PARAMETERS = {
  integer: "port udpPort checkPort pageNo pageSize nid",
  number: "weight protectThreshold",
  boolean:
    "enabled healthy ephemeral healthyOnly enabledOnly useInstancePort4Check withInstances hasIpCount ignoreEmptyService onlyStatus all",
};

const BODIES = {
  json: { "application/json": { schema: {} } },
  upload: {
    "multipart/form-data": {
      schema: {
        type: "object",
        properties: { file: { type: "string", contentMediaType: "application/zip" } },
      },
    },
  },
};

const ENVELOPE = {
  "application/json": {
    schema: {
      type: "object",
      properties: { code: { type: "integer" }, message: { type: "string" }, data: {} },
    },
  },
};

function typeOf(name: string): string {
  return (
    Object.entries(TYPED_PARAMETERS).find(([, names]) => names.split(" ").includes(name))?.[0] ?? "string"
  );
}

function describe({ route, flag }: Endpoint): string {
  return flag ? `With \`${flag.join("=")}\`: ${route.summary}.` : `${route.summary}.`;
}

/** OpenAPI allows one operation for a method and path, so the endpoints that differ only by a flag share one. */
function operationOf(endpoints: Endpoint[]): object {
  const { path, version, route } = endpoints.find(({ flag }) => !flag) ?? (endpoints[0] as Endpoint);
  const names = new Set(
    endpoints.flatMap(({ flag, parameters }) => (flag ? [flag[0], ...parameters] : parameters)),
  );
  const bodies = endpoints.flatMap(({ route: { body } }) => (body ? Object.entries(BODIES[body]) : []));
  return {
    summary: route.summary,
    description: endpoints.map(describe).join("\n\n"),
    parameters: [
      ...[...path.matchAll(/\{(\w+)\}/g)].map(([, name]) => ({
        name,
        in: "path",
        required: true,
        schema: { type: "string" },
      })),
      ...[...names].map((name) => ({
        name,
        in: "query",
        required: endpoints.every(({ required }) => required.includes(name)),
        schema: { type: typeOf(name) },
      })),
    ],
    requestBody: bodies.length > 0 ? { content: Object.fromEntries(bodies) } : undefined,
    responses: {
      200: { description: "Success" },
      default: { description: "A failure, with its cause", content: version > 1 ? ENVELOPE : undefined },
    },
  };
}

export function openApiDocument(
  endpoints: readonly Endpoint[],
  contextPath: string,
  version: string,
): object {
  const served = endpoints.filter(({ route }) => !route.unserved);
  const paths: Record<string, Record<string, object>> = {};
  for (const { path, method } of served) {
    paths[path] ??= {};
    paths[path][method.toLowerCase()] ??= operationOf(
      served.filter((other) => other.path === path && other.method === method),
    );
  }
  return {
    openapi: "3.1.0",
    info: {
      title: "Muster HTTP API",
      version,
      description: "Any query parameter may be sent in a form body instead.",
    },
    servers: [{ url: contextPath }],
    paths,
  };
}

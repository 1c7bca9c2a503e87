import { STATUS_CODES } from "node:http";
import { type ErrorCode, ServerError } from "../../base/errors.js";
import { InputError } from "../../operations/input-error.js";
import { API_ERRORS, type ApiError } from "./api-errors.js";
import { bare, Reply, TEXT } from "./reply.js";
import { type Endpoint, type FailureCodes, versionOf } from "./route.js";

const FAILURES: Record<ErrorCode, FailureCodes> = {
  invalid: [400, "invalid"],
  "not-found": [404, "notFound"],
  conflict: [400, "conflict"],
  denied: [403, "denied"],
  // On 503 an SDK tries another node and keeps its snapshot.
  unavailable: [503, "other"],
  overloaded: [503, "other"],
  "outcome-unknown": [500, "other"],
  unsupported: [501, "other"],
  "cannot-start": [500, "other"],
  internal: [500, "other"],
};

/** A refusal that only this protocol knows. */
export class HttpError extends ServerError {
  constructor(
    readonly codes: FailureCodes,
    message: string,
  ) {
    super("invalid", message);
  }
}

export function badParameter(name: string, complaint: string, error: ApiError = "invalid"): HttpError {
  return new HttpError([400, error], `${name} ${complaint}`);
}

/** For `catch`, where Nacos answers one kind of failure with something else than an error. */
export function on<Value>(code: ErrorCode, answer: (error: ServerError) => Value): (error: unknown) => Value {
  return (error) => {
    if (error instanceof ServerError && error.code === code) return answer(error);
    throw error;
  };
}

/** For each field of an operation, the parameters that may have filled it. */
const SPELLINGS: Record<string, string[]> = {
  namespace: ["namespaceId", "tenant"],
  group: ["groupName"],
  clusters: ["clusterName"],
  description: ["desc", "namespaceDesc"],
  configTags: ["config_tags"],
  tags: ["config_tags", "configTags"],
  srcUser: ["src_user"],
  id: ["customNamespaceId", "namespaceId", "namespace"],
  name: ["namespaceName", "namespaceShowName"],
  revisionId: ["nid"],
  listens: ["Listening-Configs"],
};

/** Names the field as the caller spelled it. */
function messageOf(error: ServerError, parameters: readonly string[]): string {
  if (!(error instanceof InputError)) return error.message;
  const path = error.field.replace(/^instance\.|(?<=^metadata)\.json/, "");
  const [field = ""] = path.split(".");
  const spelled = SPELLINGS[field]?.find((name) => parameters.includes(name)) ?? field;
  return spelled + path.slice(field.length) + error.message.slice(error.field.length);
}

function codesOf(error: ServerError, endpoint: Endpoint | undefined): FailureCodes {
  if (error instanceof HttpError) return error.codes;
  if (error instanceof InputError && error.problem === "missing") return [400, "missing"];
  return endpoint?.route.failures?.[error.code] ?? FAILURES[error.code];
}

export function errorEnvelope(error: ApiError, data: unknown, status = 200): Reply {
  const [code, message] = API_ERRORS[error];
  return bare({ code, message, data }, status);
}

/** In the shape that clients of the path's version expect. */
export function failureReply(error: ServerError, path: string, endpoint?: Endpoint): Reply {
  const [status, apiError] = codesOf(error, endpoint);
  const message = messageOf(error, endpoint?.parameters ?? []);
  if (versionOf(path) > 1) return errorEnvelope(apiError, message, status);
  if (status === 403) {
    const body = { timestamp: new Date().toISOString(), status, error: STATUS_CODES[status], message, path };
    return bare(body, status);
  }
  const isWrapped = /^\/v1\/(?:cs|console\/namespaces)\b/.test(path) && !(error instanceof InputError);
  return new Reply(TEXT, isWrapped ? `caused: ${message};` : message, status);
}

import type { ServerError } from "../../base/errors.js";
import {
  deregisterInstances,
  listServiceNames,
  queryService,
  registerInstance,
  registerInstances,
  subscribeService,
} from "../../operations/discovery.js";
import { InputError } from "../../operations/input-error.js";
import { deregisterPersistent, registerPersistent } from "../../operations/instances.js";
import type { Operation } from "../../operations/operation.js";
import type { Piece } from "../../wire/frame.js";
import { encodeServiceInfo, type ServiceInfo, serviceInfoPieces } from "../../wire/hosts.js";
import { closeObject, type JsonObject } from "../../wire/json-body.js";
import { ERROR_CODES, SUCCESS_OPENING } from "./replies.js";
import { type Call, type Refusal, Refused, type Routes } from "./route.js";

/** Past the parameter check, Nacos tells a naming failure as an `ErrorResponse` with its code twice. */
function handlerRefusal(errorCode: number, message: string): Refusal {
  return { form: "error-response", errorCode, resultCode: errorCode, message };
}

function refuse(error: ServerError): Refusal | undefined {
  const fromHandler =
    error instanceof InputError
      ? error.field === "instance"
      : error.code === "invalid" || error.code === "conflict";
  return fromHandler ? handlerRefusal(400, error.message) : undefined;
}

function requireNamingConnection({ caller }: Call): void {
  if (caller.connection?.labels.get("module") !== "naming") {
    throw new Refused(
      handlerRefusal(ERROR_CODES.wrongModule, "this connection was not set up with the label module=naming"),
    );
  }
}

function byType<Choice>(request: JsonObject, choices: ReadonlyMap<unknown, Choice>): Choice {
  const choice = choices.get(request.type);
  if (choice) return choice;
  throw new Refused(handlerRefusal(400, `type must be ${[...choices.keys()].join(" or ")}`));
}

type Write = (call: Call, request: JsonObject) => Promise<Piece[]>;

/** The reply repeats the request's `type`. */
function writeOf<Input>(type: string, operation: Operation<Input, void>): [unknown, Write] {
  const reply = [closeObject(SUCCESS_OPENING, { type })];
  const written = (): Piece[] => reply;
  return [type, (call, request) => call.run(operation, request).then(written)];
}

const EPHEMERAL_WRITES = new Map([
  writeOf("registerInstance", registerInstance),
  writeOf("deregisterInstance", deregisterInstances),
]);
const BATCH_WRITES = new Map([writeOf("batchRegisterInstance", registerInstances)]);
const PERSISTENT_WRITES = new Map([
  writeOf("registerInstance", registerPersistent),
  writeOf("deregisterInstance", deregisterPersistent),
]);

function write(writes: ReadonlyMap<unknown, Write>, request: JsonObject, call: Call): Promise<object> {
  return byType(request, writes)(call, request);
}

function ephemeral(
  writes: ReadonlyMap<unknown, Write>,
): (request: JsonObject, call: Call) => Promise<object> {
  return (request, call) => {
    requireNamingConnection(call);
    return write(writes, request, call);
  };
}

function serviceInfoReply(info: ServiceInfo): Piece[] {
  return serviceInfoPieces(`${SUCCESS_OPENING},"serviceInfo":`, info, "}");
}

const NO_SERVICE_INFO: object = JSON.parse(
  encodeServiceInfo(
    '{"serviceInfo":',
    {
      name: "",
      groupName: "",
      clusters: "",
      lastRefTime: 0,
      list: { hosts: Buffer.from("[]"), reachedProtection: false },
    },
    "}",
  ).toString(),
);

export const NAMING_ABILITIES = { supportPersistentInstanceByGrpc: true };

export const NAMING_ROUTES: Routes = {
  InstanceRequest: { replyType: "InstanceResponse", serve: ephemeral(EPHEMERAL_WRITES), refuse },
  BatchInstanceRequest: { replyType: "BatchInstanceResponse", serve: ephemeral(BATCH_WRITES), refuse },
  PersistentInstanceRequest: {
    replyType: "InstanceResponse",
    serve: (request, call) => write(PERSISTENT_WRITES, request, call),
    refuse,
  },
  ServiceQueryRequest: {
    replyType: "QueryServiceResponse",
    failureFields: NO_SERVICE_INFO,
    async serve({ namespace, groupName, serviceName, cluster, healthyOnly }, call) {
      return serviceInfoReply(
        await call.run(queryService, { namespace, groupName, serviceName, clusters: cluster, healthyOnly }),
      );
    },
  },
  SubscribeServiceRequest: {
    replyType: "SubscribeServiceResponse",
    failureFields: NO_SERVICE_INFO,
    async serve(request, call) {
      requireNamingConnection(call);
      return serviceInfoReply(await call.run(subscribeService, request));
    },
  },
  ServiceListRequest: {
    replyType: "ServiceListResponse",
    failureFields: { count: 0, serviceNames: [] },
    async serve(request, call) {
      const { count, names } = await call.run(listServiceNames, request);
      return { count, serviceNames: names };
    },
  },
};

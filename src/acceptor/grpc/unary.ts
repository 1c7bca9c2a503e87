import { quote, ServerError } from "../../base/errors.js";
import type { Caller } from "../../operations/caller.js";
import type { Dispatcher } from "../../operations/dispatcher.js";
import type { NodeStatus } from "../../runtime/node-status.js";
import type { Outgoing } from "../../wire/frame.js";
import { type JsonObject, parseJsonObject } from "../../wire/json-body.js";
import { decodePayload, type Payload } from "../../wire/payload.js";
import type { Session } from "../session.js";
import { ERROR_CODES, encodeError, encodeRefusal, encodeSuccess, refusalOf } from "./replies.js";
import { type Call, Refused } from "./route.js";
import { ROUTES } from "./routes.js";

const SETUP_WAIT_MS = 1000;

/** Answers one unary call. Every failure is a Payload: SDKs take a gRPC status for a broken connection. */
export async function answer(
  bytes: Buffer,
  session: Session,
  dispatcher: Dispatcher,
  status: NodeStatus,
): Promise<Outgoing> {
  session.silentSweeps = 0;
  let payload: Payload;
  try {
    payload = decodePayload(bytes);
  } catch (error) {
    const why = error instanceof ServerError ? error.message : "the message is not a Payload";
    return encodeError(ERROR_CODES.undecodable, why);
  }

  const { heldBy } = status;
  if (heldBy && !session.hasSetUp)
    return encodeError(ERROR_CODES.starting, `this node is not ready: ${heldBy}`);
  if (payload.type === "ServerCheckRequest") {
    return encodeSuccess("ServerCheckResponse", {
      connectionId: session.id,
      supportAbilityNegotiation: true,
    });
  }
  if (!ROUTES.has(payload.type)) return unknownType(payload.type);
  if (!session.hasSetUp) await session.waitForSetup(SETUP_WAIT_MS);
  // A client whose stream has ended would never be pushed to again, so it too is told to reconnect.
  if (!session.hasStream) return encodeError(ERROR_CODES.notSetUp, "this connection has not been set up");
  return await serveRequest(
    payload.type,
    payload.body,
    callerOf(session, payload.headers),
    dispatcher,
    bytes.length,
  );
}

function unknownType(type: string): Outgoing {
  return encodeError(ERROR_CODES.unknownType, `no such request type: ${quote(type)}`);
}

export function callerOf(session: Session, headers: Payload["headers"]): Caller {
  return { ip: session.ip, headers, connection: session, line: session };
}

/**
 * Answers one request of a connection that has set up, whether it came as a call or on the lane. Never rejects.
 * Not async, or each waiting request would keep its body and its JSON for the collector to copy.
 */
export function serveRequest(
  type: string,
  body: Buffer | string,
  caller: Caller,
  dispatcher: Dispatcher,
  requestBytes: number,
): Promise<Outgoing> {
  const route = ROUTES.get(type);
  if (!route) return Promise.resolve(unknownType(type));
  let request: JsonObject;
  try {
    request = parseJsonObject(body);
  } catch (error) {
    return Promise.resolve(encodeError(ERROR_CODES.undecodable, (error as ServerError).message));
  }

  const call: Call = {
    caller,
    run: (operation, input) => dispatcher.run(operation, input, caller, requestBytes),
  };
  const refuse = (error: unknown): Outgoing => {
    if (error instanceof Refused) return encodeRefusal(error.refusal, route);
    const failure = error instanceof ServerError ? error : dispatcher.unexpected(type, error);
    return encodeRefusal(refusalOf(failure, route), route);
  };
  try {
    return route
      .serve(request, call)
      .then((reply) => encodeSuccess(route.replyType, reply))
      .catch(refuse);
  } catch (error) {
    return Promise.resolve(refuse(error));
  }
}

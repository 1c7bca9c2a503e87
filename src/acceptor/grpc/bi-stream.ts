import { LIMITS } from "../../base/limits.js";
import type { Dispatcher } from "../../operations/dispatcher.js";
import type { NodeStatus } from "../../runtime/node-status.js";
import { DELTAS } from "../../wire/delta.js";
import { frameOf } from "../../wire/frame.js";
import { isJsonObject, type JsonObject, parseJsonObject } from "../../wire/json-body.js";
import { LANE } from "../../wire/lane.js";
import { decodePayload, type Payload } from "../../wire/payload.js";
import type { Session, Setup } from "../session.js";
import type { Sessions } from "../sessions.js";
import type { StreamCall, StreamReader } from "./calls.js";
import { Lane } from "./lane.js";
import { ABILITIES } from "./routes.js";
import type { UnreadReplies } from "./unread-replies.js";

const SETUP_ACK = frameOf({
  type: "SetupAckRequest",
  body: [JSON.stringify({ headers: {}, module: "internal", abilityTable: ABILITIES })],
});

function setupOf({ clientIp }: Payload, { clientVersion, labels, abilityTable }: JsonObject): Setup {
  const entries = Object.entries(isJsonObject(labels) ? labels : {});
  return {
    reportedIp: clientIp,
    takesDeltas: isJsonObject(abilityTable) && abilityTable[DELTAS.ability] === true,
    clientVersion: typeof clientVersion === "string" ? clientVersion : "",
    labels: new Map(entries.filter((entry): entry is [string, string] => typeof entry[1] === "string")),
  };
}

/** Reads the stream on which a client sets up, acks its pushes and perhaps uses the lane. */
export function serveBiStream(
  stream: StreamCall,
  session: Session,
  sessions: Sessions,
  dispatcher: Dispatcher,
  status: NodeStatus,
  unread: UnreadReplies,
): StreamReader {
  let ackedSetup = false;
  let lane: Lane | undefined;

  const read = (bytes: Buffer): void => {
    let payload: Payload;
    let body: JsonObject;
    try {
      payload = decodePayload(bytes);
      if (lane && payload.type === LANE.requests) {
        lane.receive(payload);
        return;
      }
      body = parseJsonObject(payload.body);
    } catch {
      // One bad ack must not cost a provider its instances; its push will be sent again.
      if (!session.hasSetUp) session.close("protocol-error");
      return;
    }
    session.silentSweeps = 0;

    if (payload.type !== "ConnectionSetupRequest") {
      // The Go and Python SDKs ack with the wrong type, and Go with `success: false`: neither counts.
      if (typeof body.requestId === "string") session.settle(body.requestId, body.resultCode === 200);
    } else if (status.heldBy || bytes.length > LIMITS.setupBytes) {
      if (!session.hasSetUp) session.close("protocol-error");
    } else if (session.open) {
      // Java 2.3 and later wait for this ack. The C# SDK, which sends no table, stops reading on one.
      if (isJsonObject(body.abilityTable) && !ackedSetup) {
        ackedSetup = true;
        stream.write(SETUP_ACK);
        if (body.abilityTable[LANE.ability] === true && !session.hasStream)
          lane = new Lane(stream, session, dispatcher, unread);
      }
      sessions.setUp(session, stream, setupOf(payload, body));
    }
  };

  return { read, ended: (): void => session.streamEnded(stream) };
}

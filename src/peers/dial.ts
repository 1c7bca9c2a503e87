import { Client, credentials as transportSecurity } from "@grpc/grpc-js";
import { FrameStream, LINK_METHOD, LINK_OPTIONS } from "./frames.js";
import { type Credentials, type Destination, greetListener, HANDSHAKE_TIMEOUT_MS } from "./handshake.js";
import { Link } from "./link.js";

/**
 * Makes one attempt to link to the cluster port at `host:port`. Works on any thread. Each attempt
 * has a gRPC channel of its own, so it looks the name up afresh and inherits no back-off.
 */
export async function dial(
  endpoint: string,
  credentials: Credentials,
  destination: Destination,
  signal?: AbortSignal,
): Promise<Link> {
  const client = new Client(`dns:${endpoint}`, transportSecurity.createInsecure(), {
    ...LINK_OPTIONS,
    "grpc.use_local_subchannel_pool": 1,
    "grpc.enable_retries": 0,
    "grpc.enable_http_proxy": 0,
    "grpc.service_config_disable_resolution": 1,
  });
  const { path, requestSerialize, responseDeserialize } = LINK_METHOD;
  const call = client.makeBidiStreamRequest(path, requestSerialize, responseDeserialize);
  const stream = new FrameStream(call, () => {
    call.cancel();
    client.close();
  });
  const timeout = setTimeout(() => call.destroy(new Error("no answer in time")), HANDSHAKE_TIMEOUT_MS);
  signal?.addEventListener("abort", stream.cut);
  try {
    return new Link(stream, await greetListener(stream, credentials, destination));
  } catch (error) {
    stream.cut();
    throw error;
  } finally {
    clearTimeout(timeout);
    signal?.removeEventListener("abort", stream.cut);
  }
}

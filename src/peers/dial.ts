import { isIP } from "node:net";
import { checkServerIdentity, createSecureContext } from "node:tls";
import { type ChannelCredentials, Client, credentials as transportSecurity } from "@grpc/grpc-js";
import { Certificates, type PortTls } from "../base/tls.js";
import { FrameStream, LINK_METHOD, LINK_OPTIONS } from "./frames.js";
import { type Credentials, type Destination, greetListener, HANDSHAKE_TIMEOUT_MS } from "./handshake.js";
import { Link } from "./link.js";

/** Kept between attempts, so that files which are being replaced do not cut this thread off. */
const lastRead = new Map<string, Certificates>();

async function securityFor(host: string, tls: PortTls | undefined): Promise<ChannelCredentials> {
  if (!tls) return transportSecurity.createInsecure();
  const key = JSON.stringify(tls.files);
  const known = lastRead.get(key);
  await known?.reload().catch(() => {});
  const certificates = known ?? (await Certificates.load(tls));
  lastRead.set(key, certificates);
  return transportSecurity.createFromSecureContext(createSecureContext(certificates.pem), {
    checkServerIdentity: (_name, shown) => checkServerIdentity(host, shown),
  });
}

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
  const host = endpoint.replace(/^\[|\]?:\d+$/g, "");
  const security = await securityFor(host, credentials.tls);
  signal?.throwIfAborted();
  const client = new Client(`dns:${endpoint}`, security, {
    ...LINK_OPTIONS,
    // grpc-js would send an address as the server's name, which TLS forbids.
    ...(isIP(host) ? { "grpc.ssl_target_name_override": "peer" } : {}),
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

import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import { quote, ServerError } from "../base/errors.js";
import type { PortTls } from "../base/tls.js";
import { decodeHello, encodeHello, type FrameStream, type Hello } from "./frames.js";

export interface Identity {
  nodeId: string;
  /** Unset until the node has founded or joined a cluster. */
  clusterId: string | undefined;
  /** The advertised HTTP address. */
  address: string;
}

export interface Credentials {
  identity: Identity;
  /** Two nodes link if they have any one in common, so a secret can be replaced node by node. */
  secrets: readonly string[];
  /** Set if the cluster port speaks TLS. The secret is proven inside it all the same. */
  tls?: PortTls | undefined;
  /** The protocol versions that this node can speak. */
  versions: { oldest: number; newest: number };
}

export interface Destination {
  channel: string;
  /** Unset if any node at the address will do. */
  recipientId: string | undefined;
}

/** What a finished handshake established. */
export interface Agreement {
  peer: Identity;
  channel: string;
  version: number;
  sendKey: Buffer;
  receiveKey: Buffer;
}

export const HANDSHAKE_TIMEOUT_MS = 5000;
const CHALLENGE_BYTES = 32;
const WRONG_SECRET = "the two nodes have different values of MUSTER_CLUSTER_SECRET";

/** The labels keep a proof made for one purpose from serving another, such as being sent back. */
type Purpose = "dialer proof" | "listener proof" | "dialer batches" | "listener batches";

function sign(secret: string, purpose: Purpose, transcript: Uint8Array[]): Buffer {
  const hmac = createHmac("sha256", secret).update(`muster ${purpose}`);
  for (const part of transcript) hmac.update(`:${part.length}:`).update(part);
  return hmac.digest();
}

export function includesProof(proofs: Uint8Array[], expected: Buffer): boolean {
  return proofs.some((proof) => proof.length === expected.length && timingSafeEqual(proof, expected));
}

function introduce({ identity, versions }: Credentials, extra: Partial<Hello>): Uint8Array {
  return encodeHello({
    ...identity,
    ...extra,
    oldestVersion: versions.oldest,
    newestVersion: versions.newest,
  });
}

function identityOf({ nodeId, clusterId, address }: Hello): Identity {
  return { nodeId, clusterId: clusterId || undefined, address };
}

function objection(dialer: Hello, listener: Hello, channels: readonly string[]): string | undefined {
  const versionsOf = (node: Hello): string => `${node.oldestVersion} to ${node.newestVersion}`;
  if (dialer.oldestVersion > listener.newestVersion || listener.oldestVersion > dialer.newestVersion) {
    return `${dialer.address} speaks protocol versions ${versionsOf(dialer)}, and ${listener.address} ${versionsOf(listener)}`;
  }
  if (dialer.clusterId && listener.clusterId && dialer.clusterId !== listener.clusterId) {
    return `${dialer.address} belongs to cluster ${dialer.clusterId}, and ${listener.address} to cluster ${listener.clusterId}`;
  }
  if (dialer.recipientId && dialer.recipientId !== listener.nodeId) {
    return `${dialer.address} asked for node ${dialer.recipientId}, but ${listener.address} is node ${listener.nodeId}`;
  }
  return channels.includes(dialer.channel)
    ? undefined
    : `${listener.address} does not serve the channel ${quote(dialer.channel)}`;
}

/** Rejects with the code `denied` if either side refuses the other. */
export async function greetListener(
  stream: FrameStream,
  credentials: Credentials,
  destination: Destination,
): Promise<Agreement> {
  const hello = introduce(credentials, { ...destination, challenge: randomBytes(CHALLENGE_BYTES) });
  stream.write({ hello });
  const transcript = [hello, (await stream.read()).challenge];
  stream.write({ proofs: credentials.secrets.map((secret) => sign(secret, "dialer proof", transcript)) });

  const answer = await stream.read();
  if (answer.refusal) throw new ServerError("denied", answer.refusal.slice(0, 1000));
  transcript.push(answer.hello);
  const secret = credentials.secrets.find((candidate) =>
    includesProof(answer.proofs, sign(candidate, "listener proof", transcript)),
  );
  if (secret === undefined) throw new ServerError("denied", WRONG_SECRET);
  const listener = decodeHello(answer.hello);
  return {
    peer: identityOf(listener),
    channel: destination.channel,
    version: Math.min(listener.newestVersion, credentials.versions.newest),
    sendKey: sign(secret, "dialer batches", transcript),
    receiveKey: sign(secret, "listener batches", transcript),
  };
}

/**
 * The dialer proves itself first, so a stranger learns nothing: no id, no version and no hash to
 * guess the secret from. Rejects with the code `denied` after telling the dialer why.
 */
export async function greetDialer(
  stream: FrameStream,
  credentials: () => Credentials,
  channels: readonly string[],
): Promise<Agreement> {
  const refuse = (refusal: string): ServerError => {
    stream.write({ refusal });
    return new ServerError("denied", refusal);
  };
  const dialerHello = (await stream.read()).hello;
  const challenge = randomBytes(CHALLENGE_BYTES);
  stream.write({ challenge });
  const transcript = [dialerHello, challenge];

  const { proofs } = await stream.read();
  const own = credentials();
  const secret = own.secrets.find((candidate) =>
    includesProof(proofs, sign(candidate, "dialer proof", transcript)),
  );
  if (secret === undefined) throw refuse(WRONG_SECRET);
  const dialer = decodeHello(dialerHello);
  const hello = introduce(own, {});
  const refusal = objection(dialer, decodeHello(hello), channels);
  if (refusal) throw refuse(refusal);

  transcript.push(hello);
  stream.write({ hello, proofs: [sign(secret, "listener proof", transcript)] });
  return {
    peer: identityOf(dialer),
    channel: dialer.channel,
    version: Math.min(dialer.newestVersion, own.versions.newest),
    sendKey: sign(secret, "listener batches", transcript),
    receiveKey: sign(secret, "dialer batches", transcript),
  };
}

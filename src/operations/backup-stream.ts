import { Readable } from "node:stream";
import { ServerError } from "../base/errors.js";
import { VERSION } from "../base/version.js";
import type { ConsensusClient } from "../runtime/consensus-client.js";
import { RAFT } from "../runtime/protocols/raft.js";
import { REPLICA } from "../runtime/protocols/replica.js";
import type { Surroundings } from "../runtime/surroundings.js";
import { encodeBackup } from "../storage/backup-format.js";

/**
 * The bytes of a backup with every write acknowledged, on any node, before this call. A chunk is made
 * only when the reader wants one. Read it to its end, or destroy it.
 */
export async function openBackup(
  { office, clock }: Surroundings,
  consensus: ConsensusClient,
): Promise<Readable> {
  await consensus.readBarrier();
  const clusterId = consensus.view?.clusterId;
  if (!clusterId) throw new ServerError("unavailable", "this node has not founded or joined a cluster yet");
  const createdAtMs = clock.wallMs();
  const { stream, meta } = await office.mailbox(RAFT).ask("openSnapshot", null);
  const replica = office.mailbox(REPLICA);
  async function* chunks(): AsyncGenerator<Uint8Array> {
    for (;;) {
      const chunk = await replica.ask("readStream", stream);
      if (!chunk) return;
      yield chunk;
    }
  }
  const { index, term, membership } = meta;
  const header = {
    createdAtMs,
    version: VERSION,
    clusterId,
    index,
    term,
    featureLevel: membership.featureLevel,
  };
  return Readable.from(encodeBackup(header, chunks()), { objectMode: false }).once("close", () =>
    replica.tell("closeStream", stream),
  );
}

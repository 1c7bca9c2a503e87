import type { NodeId } from "../model/member.js";
import type { SnapshotMeta } from "../model/raft.js";
import type { Leader } from "../raft/leader.js";
import { BYTES_PER_TICK } from "../raft/limits.js";
import type { Raft } from "../raft/raft.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { ReplicaProtocol } from "../runtime/protocols/replica.js";
import type { Applier } from "./raft-applier.js";
import type { Chunk, ChunkTaken, Send } from "./raft-messages.js";

const FIRST_RESEND_TICKS = 4;
/** Either side gives up a transfer that has made no headway for this long. */
export const TRANSFER_IDLE_TICKS = 200;

interface Transfer {
  to: NodeId;
  leader: Leader;
  stream: number | undefined;
  /** Sent, and not yet taken. */
  chunk: Chunk | undefined;
  idleTicks: number;
  resendAtTicks: number;
}

/** Streams the leader's machines to followers that its log no longer reaches, one chunk at a time. */
export class SnapshotSender {
  private readonly transfers = new Map<NodeId, Transfer>();

  constructor(
    private readonly raft: Raft,
    private readonly replica: Mailbox<ReplicaProtocol>,
    private readonly applier: Applier,
    private readonly send: Send,
  ) {}

  start(to: NodeId): void {
    const leader = this.raft.leader as Leader;
    const earlier = this.transfers.get(to);
    if (earlier) this.end(earlier);
    const transfer: Transfer = {
      to,
      leader,
      stream: undefined,
      chunk: undefined,
      idleTicks: 0,
      resendAtTicks: 0,
    };
    this.transfers.set(to, transfer);
    if (!this.applier.isLevel) {
      this.end(transfer);
      return;
    }
    this.applier.openStream((stream, meta) => {
      transfer.stream = stream;
      if (this.transfers.get(to) === transfer) this.sendNext(transfer, stream, 0, meta);
      else this.replica.tell("closeStream", stream);
    });
  }

  tick(): void {
    for (const transfer of this.transfers.values()) {
      const { to, leader, chunk } = transfer;
      const isWanted = leader === this.raft.leader && leader.followers.get(to)?.lost === false;
      if (!isWanted || ++transfer.idleTicks >= TRANSFER_IDLE_TICKS) {
        this.end(transfer);
      } else if (chunk && transfer.idleTicks >= transfer.resendAtTicks) {
        // Backing off keeps copies of a large chunk from filling a slow link.
        transfer.resendAtTicks *= 2;
        this.send(to, chunk);
      }
    }
  }

  onTaken(from: NodeId, { term, stream, sequence, wantsMore }: ChunkTaken): void {
    const transfer = this.transfers.get(from);
    const chunk = transfer?.chunk;
    if (!transfer || chunk?.term !== term || chunk.stream !== stream || chunk.sequence !== sequence) return;
    if (wantsMore) this.sendNext(transfer, stream, sequence + 1, null);
    else this.end(transfer);
  }

  private sendNext(transfer: Transfer, stream: number, sequence: number, meta: SnapshotMeta | null): void {
    transfer.chunk = undefined;
    this.replica.request("readStream", stream, (outcome) => {
      if (this.transfers.get(transfer.to) !== transfer) return;
      if (!outcome.ok) {
        this.end(transfer);
        return;
      }
      transfer.chunk = {
        type: "chunk",
        term: transfer.leader.term,
        stream,
        sequence,
        meta,
        bytes: outcome.value,
      };
      transfer.idleTicks = 0;
      // Copies of a chunk that is only slow would hold up the next until the transfer was given up.
      transfer.resendAtTicks = FIRST_RESEND_TICKS + Math.floor((outcome.value?.length ?? 0) / BYTES_PER_TICK);
      this.send(transfer.to, transfer.chunk);
    });
  }

  private end({ to, leader, stream }: Transfer): void {
    this.transfers.delete(to);
    if (stream !== undefined) this.replica.tell("closeStream", stream);
    leader.snapshotEnded(to);
  }
}

import type { NodeId } from "../model/member.js";
import type { SnapshotMeta } from "../model/raft.js";
import type { Raft } from "../raft/raft.js";
import type { Mailbox } from "../runtime/mailbox.js";
import type { ReplicaProtocol } from "../runtime/protocols/replica.js";
import { type Applier, valueOrStop } from "./raft-applier.js";
import type { Chunk, Send } from "./raft-messages.js";
import { TRANSFER_IDLE_TICKS } from "./raft-snapshot-sender.js";

interface Arrival {
  term: number;
  stream: number;
  meta: SnapshotMeta;
  nextSequence: number;
  /** Once it is committing, it cannot be called off. */
  step: "waiting" | "writing" | "committing";
  idleTicks: number;
}

/** Stores the leader's snapshot as it arrives. Nothing changes until all of it is on disk. */
export class SnapshotReceiver {
  private arrival: Arrival | undefined;

  constructor(
    private readonly raft: Raft,
    private readonly replica: Mailbox<ReplicaProtocol>,
    private readonly applier: Applier,
    private readonly send: Send,
  ) {}

  tick(): void {
    const { arrival } = this;
    if (arrival && (arrival.term !== this.raft.term || ++arrival.idleTicks >= TRANSFER_IDLE_TICKS))
      this.abort();
  }

  abort(): void {
    if (!this.arrival || this.arrival.step === "committing") return;
    this.arrival = undefined;
    this.applier.snapshotFile = "idle";
    this.replica.tell("abortReceiving", null);
  }

  onChunk(from: NodeId, { term, stream, sequence, meta, bytes }: Chunk): void {
    if (term !== this.raft.term) return;
    const answer = (wantsMore: boolean): void =>
      this.send(from, { type: "chunkTaken", term, stream, sequence, wantsMore });
    if (this.arrival && (this.arrival.term < term || this.arrival.stream < stream)) this.abort();
    if (!this.arrival && meta && meta.index > this.raft.log.commitIndex) {
      if (this.applier.snapshotFile !== "idle") return;
      this.applier.snapshotFile = "receiving";
      this.arrival = { term, stream, meta, nextSequence: 0, step: "waiting", idleTicks: 0 };
      this.replica.tell("beginReceiving", meta);
    }
    const { arrival } = this;
    if (arrival?.term !== term || arrival.stream !== stream) answer(false);
    else if (sequence < arrival.nextSequence) answer(true);
    else if (arrival.step !== "waiting") return;
    else if (bytes) this.write(arrival, bytes, answer);
    else this.commit(arrival, answer);
  }

  private write(arrival: Arrival, bytes: Uint8Array, answer: (wantsMore: boolean) => void): void {
    arrival.step = "writing";
    this.replica.request("receiveChunk", bytes, () => {
      if (this.arrival !== arrival) return;
      arrival.step = "waiting";
      arrival.nextSequence++;
      arrival.idleTicks = 0;
      answer(true);
    });
  }

  private commit(arrival: Arrival, answer: (wantsMore: boolean) => void): void {
    arrival.step = "committing";
    // A node that kept the snapshot but forgot the term would vouch for it to an older leader.
    this.raft.disk.whenSynced(() =>
      this.replica.request("receiveChunk", null, (outcome) => {
        valueOrStop(outcome);
        this.arrival = undefined;
        this.applier.install(arrival.meta);
        answer(false);
      }),
    );
  }
}

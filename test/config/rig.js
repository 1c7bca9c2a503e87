import { setImmediate as nextTurn } from "node:timers/promises";
import { pack, unpack } from "msgpackr";
import { ConfigActor } from "#src/actors/config.js";
import { queryConfig } from "#src/operations/config-clients.js";
import { publishConfig } from "#src/operations/config-writes.js";
import { Dispatcher } from "#src/operations/dispatcher.js";
import { createServices } from "#src/operations/services.js";
import { ChangeStamps } from "#src/runtime/change-stamps.js";
import { NodeStatus } from "#src/runtime/node-status.js";
import { PostOffice } from "#src/runtime/post-office.js";
import { PREFIX_BYTES } from "#src/wire/frame.js";
import { decodePayload } from "#src/wire/payload.js";
import { MemoryConfigStore } from "../support/config-store.js";
import { ManualClock } from "../support/manual-clock.js";

/** Timers are manual, but mail moves by itself, so that operations can be awaited. */
class MailClock extends ManualClock {
  deferred = 0;

  defer(task) {
    this.deferred++;
    setImmediate(() => {
      this.deferred--;
      task();
    });
  }
}

/** Stands for a connection, and keeps what it is pushed. */
export class Peer {
  id = "peer";
  open = true;
  clientVersion = "";
  acks = true;
  #pushes = [];

  constructor(reportedIp = "10.0.0.2", labels = {}) {
    this.reportedIp = reportedIp;
    this.labels = new Map(Object.entries(labels));
  }

  push({ frame }, _timeoutMs, settled) {
    const { type, body } = decodePayload(Buffer.concat(frame.chunks).subarray(PREFIX_BYTES));
    const { headers: _headers, requestId: _id, module: _module, ...fields } = JSON.parse(body);
    this.#pushes.push({ type, ...fields });
    settled(this.acks);
  }

  takePushes() {
    return this.#pushes.splice(0);
  }
}

/** The dispatcher, one acceptor's services and the config actor, with a log that commits at once. */
export class Rig {
  clock = new MailClock();
  events = [];
  entries = [];
  /** Which claims the caller is granted. */
  allows = () => true;

  constructor() {
    const { clock, events, entries } = this;
    const status = new NodeStatus(NodeStatus.allocate());
    const stamps = new ChangeStamps(ChangeStamps.allocate());
    const log = { warn() {}, error: ({ error }) => console.error(error) };
    const trace = { enabled: true, emit: (event) => events.push(event) };
    const world = { clock, office: new PostOffice(clock, "one", () => "one"), status, log, trace };
    this.world = world;
    this.consensus = {
      view: { role: "leader" },
      isCurrent: false,
      readBarrier: async () => null,
      propose: async (_machine, command) => this.machine.apply(unpack(pack(command)), entries.push(command)),
      submit: (machine, command, done) =>
        this.consensus.propose(machine, command).then((value) => done({ ok: true, value })),
    };
    this.machine = new ConfigActor(world, new MemoryConfigStore(clock), stamps, this.consensus).machine;
    this.services = createServices(world, {
      settings: {},
      acceptor: 0,
      threads: [],
      stamps,
      consensus: this.consensus,
    });
    this.dispatcher = new Dispatcher(this.services, status, () => this.allows, 2 ** 30);
  }

  run(operation, input, connection, headers = {}) {
    return this.dispatcher.run(operation, input, { ip: "10.0.0.1", headers, connection });
  }

  publish(dataId, content, fields) {
    return this.run(publishConfig, { group: "G", dataId, content, ...fields });
  }

  async read(dataId, fields, connection, headers) {
    return (
      await this.run(queryConfig, { group: "G", dataId, ...fields }, connection, headers)
    )?.content.toString();
  }

  /** Lets time pass, and then all the mail be delivered. */
  async settle(durationMs = 0) {
    this.clock.advance(durationMs);
    do await nextTurn();
    while (this.clock.deferred > 0);
  }

  /** As when a node that fell behind is sent a snapshot. */
  installStateOf(other) {
    const restoration = this.machine.restore(1_000_000);
    const rows = other.machine.snapshot();
    for (let step = rows.next(); !step.done; step = rows.next()) restoration.add(step.value);
    restoration.finish();
  }
}

/** A workload's calls to consensus. Each must be answered, unless its node stops first. */
export class Calls {
  #cluster;
  #open = new Set();

  constructor(cluster) {
    this.#cluster = cluster;
  }

  submit({ clock, consensus }, machine, command, onOutcome) {
    return this.#track(clock, onOutcome, (done) => consensus.submit(machine, command, done));
  }

  whenCurrent({ clock, consensus }, onOutcome) {
    return this.#track(clock, onOutcome, (done) => consensus.whenCurrent(done));
  }

  /** Makes one last write succeed, waits for every answer and for the cluster to settle, and returns its members. */
  finish(write) {
    const cluster = this.#cluster;
    // A stall or an operator's order may outlast the faults, so a first try may still fail.
    let last;
    cluster.until(() => {
      if (cluster.leader && (!last || last.outcome?.ok === false)) last = write(cluster.leader);
      return last?.outcome?.ok;
    });
    cluster.until(() => [...this.#open].every(({ clock }) => !clock.alive));
    cluster.settle();
    const { members } = cluster.leader.status;
    return cluster.running.filter(({ id }) => members.some((member) => member.id === id));
  }

  #track(clock, onOutcome, start) {
    const call = { clock, outcome: undefined };
    this.#open.add(call);
    start((outcome) => {
      this.#open.delete(call);
      call.outcome = outcome;
      onOutcome?.(outcome);
    });
    return call;
  }
}

/** Brings about one fault after another. It never destroys a majority's disks, which nothing could survive. */
export class Nemesis {
  #cluster;
  #chance;
  #faults;
  #wipedIds = [];
  #moves = 0;
  #isActive = true;

  constructor(cluster) {
    const { chance } = cluster;
    this.#cluster = cluster;
    this.#chance = chance;
    const faults = [
      this.#kill,
      this.#cutPower,
      this.#cutAllPower,
      this.#failDisk,
      this.#slowDisk,
      this.#fillDisk,
      this.#freeze,
      this.#stallThread,
      this.#isolate,
      this.#split,
      this.#cutOneWay,
      this.#resetLinks,
      this.#transfer,
      // Removing a member just after another was wiped can leave no majority, so a run has one kind or the other.
      ...(chance.odds(0.35) ? [this.#wipe, this.#wipe, this.#grow] : [this.#grow, this.#remove, this.#move]),
    ];
    // A run with a few kinds of fault goes deeper than one with all of them.
    this.#faults = [chance.pick(faults), ...faults.filter(() => chance.odds(0.5))];
    const reactionMs = chance.pick([3, 30]);
    const ambushRate = chance.pick([0, 0.3, 0.6]);
    cluster.onElected = (node) => {
      if (chance.odds(ambushRate)) this.#later(chance.between(0, reactionMs), () => this.#ambush(node));
    };
    this.#next(chance.pick([300, 600, 1500]));
  }

  /** Ends all faults, and starts every node. */
  heal() {
    const { network, nodes } = this.#cluster;
    this.#isActive = false;
    network.heal();
    network.lossRate = network.stragglerRate = 0;
    for (const node of nodes) {
      node.syncMs = 2;
      node.setDiskFull(false);
      node.disk.failAfter(Number.POSITIVE_INFINITY);
      if (!node.isUp) node.start();
    }
  }

  #next(maxPauseMs) {
    this.#later(this.#chance.between(0, maxPauseMs), () => {
      const { leader, running, nodes, network } = this.#cluster;
      const victim = leader && this.#chance.odds(0.5) ? leader : this.#chance.pick(running);
      if (this.#chance.odds(0.3)) network.heal();
      for (const node of nodes) if (!node.isUp && this.#chance.odds(0.5)) this.#start(node);
      if (victim) this.#strike(this.#chance.pick(this.#faults), victim);
      this.#next(maxPauseMs);
    });
  }

  #strike(fault, node) {
    this.#cluster.trace(node.name, fault.name);
    fault.call(this, node);
  }

  /** The classic failures need leaders that fall just after they rise. */
  #ambush(node) {
    if (!node.isUp) return;
    if (this.#faults.includes(this.#remove) && this.#chance.odds(0.5)) this.#strike(this.#remove, node);
    else this.#strike(this.#chance.pick([this.#kill, this.#cutPower, this.#isolate, this.#split]), node);
  }

  #later(delayMs, task) {
    this.#cluster.clock.after(delayMs, () => this.#isActive && task());
  }

  #start(node) {
    if (node.isUp) return;
    this.#cluster.trace(node.name, "starting");
    node.start();
  }

  #startLater(node) {
    this.#later(this.#chance.spread(1, 2000), () => this.#start(node));
  }

  #kill(node) {
    node.kill();
    this.#startLater(node);
  }

  #cutPower(node) {
    node.cutPower();
    // A machine that comes back quickly resets the connections that its peers still hold.
    if (this.#chance.odds(0.5)) this.#cluster.network.closeLinks(node);
    this.#startLater(node);
  }

  #cutAllPower() {
    for (const node of this.#cluster.nodes) this.#cutPower(node);
  }

  #failDisk(node) {
    node.disk.failAfter(this.#chance.below(20));
  }

  #slowDisk(node) {
    node.syncMs = this.#chance.pick([2, 50, 500]);
  }

  #fillDisk(node) {
    node.setDiskFull(true);
    this.#later(this.#chance.spread(100, 3000), () => node.setDiskFull(false));
  }

  #freeze(node) {
    node.freeze(this.#chance.spread(200, 3000));
  }

  #stallThread(node) {
    const clocks = [node.diskThread, ...Object.values(node.threads).map(({ clock }) => clock)];
    this.#chance.pick(clocks).stall(this.#chance.spread(50, 4000));
  }

  #isolate(node) {
    if (this.#chance.odds(0.6)) this.#resetLinks(node);
    this.#cluster.network.heal();
    this.#cluster.network.isolate(node);
  }

  #split(node) {
    const { network, nodes } = this.#cluster;
    if (this.#chance.odds(0.6)) this.#resetLinks(node);
    network.heal();
    network.isolate(node, ...nodes.filter(() => this.#chance.odds(0.3)));
  }

  #cutOneWay(node) {
    const { network, nodes } = this.#cluster;
    for (const other of nodes.filter(() => this.#chance.odds(0.6))) {
      if (this.#chance.odds(0.5)) network.cut(node, other);
      else network.cut(other, node);
    }
  }

  #resetLinks(node) {
    this.#cluster.network.closeLinks(node);
  }

  #transfer(node) {
    node.command("transferLeadership", this.#chance.odds(0.5) ? {} : { to: this.#anyId() });
  }

  #grow() {
    if (this.#cluster.nodes.length >= 6) return;
    const [node] = this.#cluster.add(1);
    this.#relist();
    node.start();
  }

  #remove(node) {
    // Changes that overlap, or that only a few nodes hear of, are where two majorities could arise.
    if (this.#chance.odds(0.5)) this.#split(node);
    do node.command("removeMember", { id: this.#anyId() });
    while (this.#chance.odds(0.5));
  }

  #wipe(node) {
    const [history] = this.#cluster.invariants.histories.values();
    const members = history?.membership.members ?? [];
    const isWhole = members.every(({ id }) => !this.#wipedIds.includes(id));
    if (!isWhole || members.filter(({ voter }) => voter).length < 3) return;
    if (!members.some(({ id }) => id === node.id)) return;
    this.#wipedIds.push(node.id);
    node.wipe();
    this.#startLater(node);
  }

  /** To a new address, or to that of another node, which gets this one's. */
  #move(node) {
    const other = this.#chance.pick(this.#cluster.nodes);
    this.#kill(node);
    if (this.#chance.odds(0.3)) {
      this.#kill(other);
      [node.address, other.address] = [other.address, node.address];
    } else {
      node.address = `${node.name}${++this.#moves}:8848`;
    }
    this.#relist();
  }

  #relist() {
    const addresses = this.#cluster.nodes.map(({ address }) => address);
    for (const node of this.#cluster.nodes) node.setSeeds({ addresses });
  }

  #anyId() {
    return this.#chance.pick(this.#cluster.running).id;
  }
}

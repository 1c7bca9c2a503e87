import assert from "node:assert";
import { defaultClusterSettings } from "#src/model/service-settings.js";
import { NamingMachine } from "#src/naming/machine.js";
import { endpointOf } from "#src/naming/rivals.js";
import { Calls } from "./calls.js";

const SERVICES = ["public@@G@@orders", "public@@G@@stock"];

function stateOf(machine) {
  return Array.from(machine.snapshot(), (record) => JSON.stringify(record)).sort();
}

/**
 * The production machine of persistent instances, overrides and settings. Whether a node came by an
 * index through the log or a snapshot, its state there is the same, and its listener has been told all of it.
 */
export class Instances {
  #cluster;
  #calls;
  #listed = new Map();
  /** By log index: the entry's result, and the state after it. */
  #effects = new Map();

  constructor(cluster) {
    this.#cluster = cluster;
    this.#calls = new Calls(cluster);
  }

  start(node) {
    const listed = new Map();
    this.#listed.set(node, listed);
    const machine = new NamingMachine({
      instanceChanged(service, endpoint, instance) {
        if (instance) listed.set(`${service} ${endpoint}`, instance);
        else listed.delete(`${service} ${endpoint}`);
      },
      serviceChanged() {},
      serviceDeleted() {},
    });
    const apply = machine.apply.bind(machine);
    machine.apply = (command, index) => {
      const result = apply(command, index);
      const effect = `${result} ${stateOf(machine)}`;
      assert.equal(effect, this.#effects.get(index) ?? effect, `${node.name} differs at entry ${index}`);
      this.#effects.set(index, effect);
      return result;
    };
    return { naming: machine };
  }

  act(node) {
    return this.#calls.submit(node.threads.acceptor, "naming", this.#command());
  }

  verify() {
    const members = this.#calls.finish((leader) => this.act(leader));
    for (const node of members) {
      const machine = node.machines.naming;
      assert.deepEqual(
        stateOf(machine),
        stateOf(members[0].machines.naming),
        `${node.name} ended differently`,
      );
      const held = [...machine.snapshot()]
        .filter(({ instance }) => instance)
        .map(({ service, instance }) => [`${service} ${endpointOf(instance)}`, instance]);
      assert.deepEqual(
        this.#listed.get(node),
        new Map(held),
        `${node.name} lists other instances than it holds`,
      );
    }
  }

  #command() {
    const { chance } = this.#cluster;
    const service = chance.pick(SERVICES);
    const address = {
      ip: "127.0.0.1",
      port: 1 + chance.below(2),
      cluster: chance.odds(0.8) ? "DEFAULT" : "east",
    };
    const metadataJson = JSON.stringify({ [chance.pick(["zone", "tier"])]: `${chance.below(100)}` });
    const instance = { ...address, weight: 1, healthy: true, enabled: true, instanceId: "", metadataJson };
    const edit = { weight: chance.pick([undefined, 5]), metadata: { mode: "merge", json: metadataJson } };
    const settings = { protectThreshold: 0.5, metadataJson, ephemeral: false };
    return chance.pick([
      { type: "register", service, instance },
      { type: "register", service, instance },
      { type: "deregister", service, ip: address.ip, port: address.port },
      { type: "set-health", changes: [{ service, address, healthy: chance.odds(0.5) }] },
      { type: "override", service, addresses: [address], persistent: chance.odds(0.7), edit },
      { type: "expire-overrides", overrides: [{ service, address, version: chance.below(20) }] },
      { type: chance.pick(["create-service", "update-service"]), service, settings },
      { type: "delete-service", service },
      { type: "set-cluster", service, cluster: defaultClusterSettings(address.cluster) },
    ]);
  }
}

import { isDeepStrictEqual } from "node:util";
import type { Fields } from "../client/admin/http.js";
import { addressOf, type Instance } from "../client/instances.js";
import { forEachAtOnce } from "../client/waiting.js";
import { parseServiceKey, type ServiceName } from "../model/service.js";
import { defaultClusterSettings } from "../model/service-settings.js";
import type { Site } from "./site.js";
import {
  allInstances,
  type ClusterDescription,
  describeService,
  endpointOf,
  isCopy,
  type ServiceDescription,
  serviceFields,
  servicesOf,
  serviceText,
} from "./site-services.js";
import { type Pass, stateOf } from "./tally.js";
import { MARKER_GROUP } from "./witness.js";

const SERVICES_AT_ONCE = 16;
const INSTANCES_AT_ONCE = 8;
const INSTANCE = "/v3/admin/ns/instance";

const { checker, checkPort, useInstancePort } = defaultClusterSettings("");
const PLAIN_CLUSTER = {
  healthChecker: checker,
  checkPort,
  useInstancePort4Check: useInstancePort,
  metadata: {},
};

/** Nacos holds a threshold in 32 bits, and some versions show it in 64. */
const thresholdOf = ({ protectThreshold }: ServiceDescription): number =>
  Number(protectThreshold.toPrecision(7));

function hasSettings(service: ServiceDescription): boolean {
  return service.protectThreshold > 0 || Object.keys(service.metadata).length > 0;
}

/** Muster shows no password, and Nacos shows more than it stores. */
function comparable({ healthChecker, ...rest }: ClusterDescription): object {
  const { type, path, headers, expectedResponseCode, user, cmd } = healthChecker;
  return {
    ...rest,
    checker: [type, path, headers, expectedResponseCode, user, cmd].map((field) => field ?? ""),
  };
}

const sameCluster = (a: ClusterDescription, b: ClusterDescription): boolean =>
  isDeepStrictEqual(comparable(a), comparable(b));

/** No route tells an operator's edit from what a provider registered, so whatever is not the default may be one. */
const isTuned = ({ weight, enabled }: Instance): boolean => weight !== 1 || !enabled;
const sameTuning = (a: Instance, b: Instance): boolean => a.weight === b.weight && a.enabled === b.enabled;

interface WholeService extends ServiceDescription {
  instances: Instance[];
}

async function readService(site: Site, service: ServiceName): Promise<WholeService | undefined> {
  const described = await describeService(site, service);
  return described && { ...described, instances: await allInstances(site, service, described) };
}

/** One service's way to the target. */
class ServiceCopier {
  readonly #text: string;
  readonly #fields: Fields;
  #exists: boolean;

  constructor(
    private readonly pass: Pass,
    service: ServiceName,
    private readonly original: WholeService,
    private readonly held: WholeService | undefined,
  ) {
    this.#exists = held !== undefined;
    this.#text = serviceText(service);
    this.#fields = serviceFields(service, 3);
  }

  async bring(): Promise<void> {
    const { tally } = this.pass;
    const { original } = this;
    const instances = original.instances.filter((instance) => !isCopy(instance));
    if (original.selectorType !== "none")
      tally.record("service", `${this.#text} selector`, "failed", "Muster has no label selectors");
    const clusters = [...original.clusters].filter(([, cluster]) => !sameCluster(cluster, PLAIN_CLUSTER));
    const notable = instances.filter((instance) => !instance.ephemeral || isTuned(instance));
    const held = new Map(this.held?.instances.map((instance) => [endpointOf(instance), instance]));
    if (hasSettings(original)) await this.#bringSettings();
    // Before the instances, which would otherwise be checked in the wrong way meanwhile.
    for (const [name, cluster] of clusters) await this.#bringCluster(name, cluster);
    const isMixed = instances.some(({ ephemeral }) => ephemeral);
    await forEachAtOnce(notable, INSTANCES_AT_ONCE, async (instance) => {
      const name = `${this.#text} ${endpointOf(instance)}`;
      const copy = held.get(endpointOf(instance));
      if (instance.ephemeral) await this.#bringTuning(name, instance, copy);
      else if (isMixed)
        tally.record("instance", name, "failed", "it would hide the service's ephemeral instances");
      else await this.#bringPersistent(name, instance, copy);
    });
  }

  #bringSettings(): Promise<void> {
    const { original } = this;
    const state = stateOf(
      this.held && hasSettings(this.held) ? this.held : undefined,
      (held) =>
        thresholdOf(held) === thresholdOf(original) && isDeepStrictEqual(held.metadata, original.metadata),
    );
    return this.pass.tally.bring("service", this.#text, state, () => this.#writeSettings());
  }

  async #writeSettings(): Promise<void> {
    const { original } = this;
    await this.pass.target.call(`${this.#exists ? "PUT" : "POST"} /v3/admin/ns/service`, {
      ...this.#fields,
      protectThreshold: thresholdOf(original),
      metadata: JSON.stringify(original.metadata),
      ephemeral: original.ephemeral ?? original.instances[0]?.ephemeral,
    });
    this.#exists = true;
  }

  async #bringCluster(clusterName: string, cluster: ClusterDescription): Promise<void> {
    const { source, target, tally } = this.pass;
    const name = `${this.#text} ${clusterName}`;
    const held = this.held?.clusters.get(clusterName);
    const state = stateOf(held && !sameCluster(held, PLAIN_CLUSTER) ? held : undefined, (one) =>
      sameCluster(one, cluster),
    );
    if (state !== "same" && source.isMuster && cluster.healthChecker.type === "MYSQL")
      return tally.record(
        "cluster",
        name,
        "failed",
        "the source does not show the password of its MySQL check",
      );
    await tally.bring("cluster", name, state, async () => {
      if (!this.#exists) await this.#writeSettings();
      await target.call("PUT /v3/admin/ns/cluster", {
        ...this.#fields,
        ...cluster,
        clusterName,
        healthChecker: JSON.stringify(cluster.healthChecker),
        metadata: JSON.stringify(cluster.metadata),
      });
    });
  }

  #bringPersistent(name: string, instance: Instance, copy: Instance | undefined): Promise<void> {
    const { target, tally } = this.pass;
    const state = stateOf(
      copy,
      (held) =>
        !held.ephemeral &&
        held.clusterName === instance.clusterName &&
        sameTuning(held, instance) &&
        isDeepStrictEqual(held.metadata, instance.metadata),
    );
    return tally.bring("instance", name, state, async () => {
      const { healthy, metadata } = instance;
      const fields = this.#tuningFields(instance);
      await target.call(`POST ${INSTANCE}`, {
        ...fields,
        healthy,
        ephemeral: false,
        metadata: JSON.stringify(metadata),
      });
      // As an override it holds when the provider registers again. It also replaces one that would hide the copy.
      if (copy || isTuned(instance)) await target.call(`PUT ${INSTANCE}`, { ...fields, metadata: "{}" });
    });
  }

  /** An override lasts only while its instance is there. One on a mirror's copy would stop it following the original. */
  async #bringTuning(name: string, instance: Instance, held: Instance | undefined): Promise<void> {
    const { target, tally } = this.pass;
    if (!held || isCopy(held) || addressOf(held) !== addressOf(instance)) {
      const what = instance.enabled ? `has weight ${instance.weight}` : "is disabled";
      tally.notes.push(`${name} ${what}: if an operator made it so, do that again once it has moved`);
      return;
    }
    const state = stateOf(isTuned(held) ? held : undefined, (one) => sameTuning(one, instance));
    await tally.bring("override", name, state, () =>
      target.call(`PUT ${INSTANCE}`, this.#tuningFields(instance)),
    );
  }

  #tuningFields({ ip, port, clusterName, weight, enabled }: Instance): Fields {
    return { ...this.#fields, ip, port, clusterName, weight, enabled };
  }
}

/** Settings, health checks, persistent instances and overrides. Ephemeral instances are the mirror's business. */
export async function bringServices(pass: Pass, namespace: string): Promise<void> {
  const { source, target, tally } = pass;
  const [originals, copies] = await Promise.all([
    servicesOf(source, namespace),
    servicesOf(target, namespace),
  ]);
  await forEachAtOnce(new Set([...originals.keys(), ...copies.keys()]), SERVICES_AT_ONCE, async (key) => {
    const service = parseServiceKey(key);
    if (service.group === MARKER_GROUP) return;
    const text = serviceText(service);
    const held = copies.has(key) ? await readService(target, service) : undefined;
    const original = originals.has(key)
      ? await tally.read("service", text, () => readService(source, service))
      : undefined;
    const endpoints = new Set(original?.instances.map(endpointOf));
    for (const instance of held?.instances ?? [])
      if (!instance.ephemeral && !endpoints.has(endpointOf(instance)))
        tally.noteExtra("instance", `${text} ${endpointOf(instance)}`);
    if (original) await new ServiceCopier(pass, service, original, held).bring();
  });
}

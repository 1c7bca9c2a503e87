import { isDeepStrictEqual } from "node:util";
import type { Instance, NewInstance } from "../client/instances.js";
import { Redo } from "../client/redo.js";
import type { ServiceInfo } from "../client/service-lists.js";
import { forEachAtOnce } from "../client/waiting.js";
import { parseServiceKey, type ServiceKey, serviceKey } from "../model/service.js";
import { type Following, holdMetadata, type Side } from "./side.js";
import {
  beat,
  deregisterBeating,
  endpointOf,
  isCopy,
  listedInstances,
  ORIGIN_KEY,
  registerBeating,
  servicesOf,
  serviceText,
} from "./site-services.js";
import { MARKER_GROUP } from "./witness.js";
import { Agenda, inRounds } from "./work.js";

const AT_ONCE = 16;
const RENEWALS_PER_HOLD = 8;
/** Every service is read at least once in so many polls, in case a change left its counts alone and was not pushed. */
const POLLS_PER_SWEEP = 15;

/** What is known of one service's flow from one side to the other. All by endpoint. */
interface Flow {
  /** As the receiving side last listed them, or as they were written since. */
  copies: Map<string, NewInstance>;
  /** So that a copy which an operator has overridden is not written again and again. */
  written: Map<string, NewInstance>;
  /** The origin's era in which it last listed each original. */
  seenIn: Map<string, number>;
}

interface Reading {
  instances: Instance[];
  /** Unset if absence from this list says nothing. */
  era: number | undefined;
}

/** One side, with the flows that end there. */
interface End {
  side: Side;
  flows: Map<ServiceKey, Flow>;
  /** By namespace. */
  counts: Map<string, Map<ServiceKey, string>>;
  subscriptions?: Redo;
}

function sameCopy(a: NewInstance | undefined, b: NewInstance): boolean {
  return (
    a?.weight === b.weight && a?.clusterName === b.clusterName && isDeepStrictEqual(a?.metadata, b.metadata)
  );
}

/** Lists on each side the ephemeral instances of the other. It keeps nothing that the sides cannot tell it again. */
export class InstanceMirror {
  readonly #ends: [End, End];
  readonly #agenda: Agenda;
  #known = new Set<ServiceKey>();
  #polls = 0;

  constructor(
    sides: [Side, Side],
    private readonly following: Following,
  ) {
    this.#ends = sides.map((side) => ({ side, flows: new Map(), counts: new Map() })) as [End, End];
    this.#agenda = new Agenda(AT_ONCE, following.signal, (key) => this.#reconcile(key));
    for (const side of sides) side.on("standing", () => this.#agenda.markRoutine(this.#known));
  }

  /** Subscribes to a side that has been identified. */
  attach(side: Side): void {
    const link = side.openLink("naming");
    if (!link) return;
    side.witness.watch(link);
    const end = this.#ends.find((one) => one.side === side) as End;
    end.subscriptions = new Redo(
      link,
      "subscribe to",
      () => this.#known,
      async (key) => {
        const { namespace, group: groupName, name: serviceName } = parseServiceKey(key);
        const subscribe = this.#known.has(key);
        await link.request("SubscribeServiceRequest", {
          namespace,
          groupName,
          serviceName,
          subscribe,
          clusters: "",
        });
        if (subscribe) this.#agenda.markRoutine([key]);
      },
    );
    end.subscriptions.markAll();
    link.on("push", ({ type, body }) => {
      if (type !== "NotifySubscriberRequest") return;
      const { groupName: group, name } = body.serviceInfo as ServiceInfo;
      // A push does not say which namespace it is of.
      for (const namespace of this.#namespaces()) {
        const key = serviceKey({ namespace, group, name });
        if (this.#known.has(key)) this.#agenda.mark(key);
      }
    });
  }

  /** Resolves once every service has been mirrored once. */
  async catchUp(): Promise<void> {
    await Promise.all(this.#ends.map((end) => this.#poll(end)));
    await this.#agenda.caughtUp();
  }

  /** Each side has loops of its own, so that one which hangs cannot hold up the renewals on the other. */
  async run(): Promise<void> {
    const { pollMs, holdMs, signal } = this.following;
    await Promise.all([
      ...this.#ends.map((end) => inRounds(pollMs, signal, () => this.#poll(end), 5 * pollMs)),
      ...this.#ends.map((end) => inRounds(holdMs / RENEWALS_PER_HOLD, signal, () => this.#renew(end))),
      inRounds(pollMs, signal, async () => this.#sweep()),
    ]);
  }

  #namespaces(): Iterable<string> {
    const listed = this.#ends.flatMap(({ side }) => side.namespaces ?? []);
    return this.following.namespaces ?? new Set(listed.map(({ id }) => id));
  }

  /** Finds new services, and those whose counts have changed. */
  async #poll({ side, counts }: End): Promise<void> {
    await side.readNamespaces();
    await forEachAtOnce(this.#namespaces(), AT_ONCE, async (namespace) => {
      if (!side.isUp) return;
      const now = await this.following.journal.attempt(
        `list the services of ${namespace} on ${side.name}`,
        () => servicesOf(side.site, namespace),
      );
      if (!now) return;
      const before = counts.get(namespace);
      counts.set(namespace, now);
      for (const key of before?.keys() ?? []) if (!now.has(key)) this.#agenda.mark(key);
      for (const [key, count] of now) {
        if (before?.get(key) === count || parseServiceKey(key).group === MARKER_GROUP) continue;
        if (!this.#known.has(key)) this.#setKnown(key, true);
        this.#agenda.mark(key);
      }
    });
  }

  #setKnown(key: ServiceKey, isKnown: boolean): void {
    if (isKnown) this.#known.add(key);
    else this.#known.delete(key);
    for (const { subscriptions, flows } of this.#ends) {
      subscriptions?.mark(key);
      if (!isKnown) flows.delete(key);
    }
  }

  #sweep(): void {
    const turn = this.#polls++ % POLLS_PER_SWEEP;
    this.#agenda.markRoutine([...this.#known].filter((_key, at) => at % POLLS_PER_SWEEP === turn));
  }

  /** Goes on while the originals' side is down, for as long as that lasts. */
  async #renew({ side, flows }: End): Promise<void> {
    const { journal, signal } = this.following;
    if (side.isUp) await journal.attempt(`renew the marker on ${side.name}`, () => side.witness.renew());
    const copies = [...flows].flatMap(([key, flow]) =>
      Array.from(flow.copies.values(), (copy) => ({ key, copy })),
    );
    await forEachAtOnce(copies, AT_ONCE, async ({ key, copy }) => {
      if (!side.isUp || signal.aborted) return;
      const service = parseServiceKey(key);
      const isHeld = await journal.attempt(
        `renew the copies of ${serviceText(service)} on ${side.name}`,
        () => beat(side.site, service, copy),
      );
      if (isHeld === false) this.#agenda.mark(key);
    });
  }

  async #reconcile(key: ServiceKey): Promise<void> {
    if (!this.#known.has(key)) return;
    const [first, second] = this.#ends;
    const [onFirst, onSecond] = await Promise.all(this.#ends.map(({ side }) => this.#read(side, key)));
    await Promise.all([
      onSecond && this.#flow(key, first.side, onFirst, second, onSecond),
      onFirst && this.#flow(key, second.side, onSecond, first, onFirst),
    ]);
    const { namespace } = parseServiceKey(key);
    const isListed = this.#ends.some(({ counts }) => counts.get(namespace)?.has(key));
    if (!isListed && onFirst?.instances.length === 0 && onSecond?.instances.length === 0)
      this.#setKnown(key, false);
  }

  async #read(side: Side, key: ServiceKey): Promise<Reading | undefined> {
    if (!side.isUp) return undefined;
    const service = parseServiceKey(key);
    const era = side.witness.standing === "shaken" ? undefined : side.witness.era;
    return this.following.journal.attempt(`read ${serviceText(service)} on ${side.name}`, async () => ({
      instances: await listedInstances(side.site, service),
      era,
    }));
  }

  async #flow(
    key: ServiceKey,
    origin: Side,
    there: Reading | undefined,
    end: End,
    here: Reading,
  ): Promise<void> {
    const flow: Flow = end.flows.get(key) ?? { copies: new Map(), written: new Map(), seenIn: new Map() };
    end.flows.set(key, flow);
    const taken = new Set<string>();
    flow.copies = new Map();
    for (const instance of here.instances) {
      if (instance.metadata[ORIGIN_KEY] === origin.name) flow.copies.set(endpointOf(instance), instance);
      else taken.add(endpointOf(instance));
    }
    if (!there) return;

    const wanted = this.#copiesOf(there.instances, origin);
    if (there.era !== undefined) for (const endpoint of wanted.keys()) flow.seenIn.set(endpoint, there.era);
    const orphans = [...flow.copies.keys()].filter(
      (endpoint) => !wanted.has(endpoint) && !taken.has(endpoint),
    );
    const doubled = [...flow.copies.keys()].filter((endpoint) => taken.has(endpoint));
    const due = [...wanted].filter(([endpoint, copy]) => {
      const held = flow.copies.get(endpoint);
      return !taken.has(endpoint) && !(held && sameCopy(flow.written.get(endpoint) ?? held, copy));
    });

    const { journal } = this.following;
    const service = parseServiceKey(key);
    const { site, name } = end.side;
    // Additions first, so that a consumer never sees a replacement as an empty list.
    await forEachAtOnce(due, AT_ONCE, ([endpoint, copy]) =>
      journal.attempt(`copy ${endpoint} of ${serviceText(service)} to ${name}`, async () => {
        // A disabled instance is not listed. It may be the side's own, or a copy that needs only this beat.
        if (!flow.copies.has(endpoint) && (await beat(site, service, copy))) return;
        await registerBeating(site, service, copy);
        if (!sameCopy(flow.written.get(endpoint), copy))
          journal.tell(`+ ${name} ${serviceText(service)} ${endpoint}`);
        flow.written.set(endpoint, copy);
        flow.copies.set(endpoint, copy);
      }),
    );
    await forEachAtOnce(
      [...doubled, ...(await this.#reallyGone(orphans, flow, origin, there))],
      AT_ONCE,
      (endpoint) =>
        journal.attempt(`remove the copy ${endpoint} of ${serviceText(service)} from ${name}`, async () => {
          await deregisterBeating(site, service, flow.copies.get(endpoint) as NewInstance);
          flow.copies.delete(endpoint);
          journal.tell(`- ${name} ${serviceText(service)} ${endpoint}`);
        }),
    );
    for (const memory of [flow.written, flow.seenIn])
      for (const endpoint of memory.keys())
        if (!wanted.has(endpoint) && !flow.copies.has(endpoint)) memory.delete(endpoint);
  }

  /** A beat would make any copy healthy, so an unhealthy instance gets none. */
  #copiesOf(instances: Instance[], origin: Side): Map<string, NewInstance> {
    const originals = instances
      .filter((instance) => instance.ephemeral && instance.healthy && !isCopy(instance))
      .map((instance) => ({ instance, order: JSON.stringify(instance) }))
      // Of several at one endpoint, every mirror must pick the same.
      .sort((a, b) => (a.order < b.order ? -1 : 1));
    return new Map(
      originals.map(({ instance }) => {
        const { "preserved.heart.beat.interval": _interval, ...own } = instance.metadata;
        const metadata = { ...own, ...holdMetadata(this.following.holdMs), [ORIGIN_KEY]: origin.name };
        return [endpointOf(instance), { ...instance, metadata }];
      }),
    );
  }

  /** The marker is read after the list: if it is still there, no restart emptied that list. */
  async #reallyGone(
    orphans: string[],
    { seenIn }: Flow,
    { witness }: Side,
    { era }: Reading,
  ): Promise<string[]> {
    const believed = (): string[] => {
      const { standing } = witness;
      if (witness.era !== era) return [];
      if (standing === "settled") return orphans;
      return standing === "refilling" ? orphans.filter((endpoint) => seenIn.get(endpoint) === era) : [];
    };
    if (believed().length === 0) return [];
    return witness.check().then(believed, () => []);
  }
}

import { randomUUID } from "node:crypto";
import type { Link } from "../client/link.js";
import type { Metadata } from "../model/instance.js";
import type { ServiceName } from "../model/service.js";
import type { Site } from "./site.js";
import { beat, listedInstances, registerBeating } from "./site-services.js";

export const MARKER_GROUP = "MUSTER_MIRROR";
const MARKER_ADDRESS = { ip: "127.0.0.1", port: 1 };
/** The part of the settling time in which a side may still be expiring what went silent during its trouble. */
const SHAKEN_SHARE = 1 / 6;

/** How far an instance's absence from a side can be believed. */
export type Standing =
  /** It does not answer. */
  | "down"
  /** It answers, but is in trouble or just out of it. No absence counts. */
  | "shaken"
  /** Providers may still be on their way back. Only the absence of one that had returned counts. */
  | "refilling"
  | "settled";

export interface WitnessOptions {
  namespace: string;
  settleMs: number;
  /** What keeps the marker listed while no mirror runs. */
  holdMetadata: Metadata;
  onChange(standing: Standing): void;
}

/**
 * Tells a side whose providers have left from one that has lost them. It keeps a marker instance there, which is
 * gone if the side has restarted, however quickly and whether or not a mirror was running. A Nacos that is being
 * stopped drops its gRPC clients while HTTP still answers, so the loss of our own connection counts too.
 */
export class Witness {
  /** Goes up at each sign of trouble. */
  era = 0;
  /** Unset for Nacos 1.x. */
  #link: Link | undefined;
  /** Of the other side, whose marker must never turn up here. */
  opposite: Witness | undefined;
  readonly #service: ServiceName;
  #answers = false;
  #hasMarker = false;
  /** Of the marker last seen: whoever finds none registers one with a new name. */
  #life: string | undefined;
  #nextLife = randomUUID();
  #troubleMs = Number.NEGATIVE_INFINITY;
  #unconnectedSinceMs = performance.now();
  /** The first marker's absence shows no trouble, only that nothing is known. */
  hasHadTrouble = false;
  #told: Standing = "down";

  constructor(
    private readonly site: Site,
    private readonly options: WitnessOptions,
  ) {
    this.#service = { namespace: options.namespace, group: MARKER_GROUP, name: "marker" };
  }

  get standing(): Standing {
    const { settleMs } = this.options;
    const nowMs = performance.now();
    if (!this.#answers) return "down";
    const isCutOff =
      this.#link && !this.#link.connection?.isOpen && nowMs - this.#unconnectedSinceMs < settleMs;
    const calmMs = nowMs - this.#troubleMs;
    if (!this.#hasMarker || isCutOff || (this.hasHadTrouble && calmMs < settleMs * SHAKEN_SHARE))
      return "shaken";
    return calmMs < settleMs ? "refilling" : "settled";
  }

  watch(link: Link): void {
    this.#link = link;
    this.#unconnectedSinceMs = performance.now();
    link.on("connect", () => {
      const { connection } = link;
      void connection?.closed.then(() => {
        // One that a draining node has had replaced is no trouble.
        if (link.connection !== connection) return;
        this.#unconnectedSinceMs = performance.now();
        this.#doubt(true);
      });
    });
  }

  /** Reads the marker, and mends it. Rejects if the side does not answer. */
  async check(): Promise<void> {
    try {
      await this.#read();
    } catch (error) {
      this.#answers = false;
      this.#doubt(true);
      throw error;
    } finally {
      const { standing } = this;
      const isNews = standing !== this.#told;
      this.#told = standing;
      if (isNews) this.options.onChange(standing);
    }
  }

  async renew(): Promise<void> {
    await beat(this.site, this.#service, MARKER_ADDRESS);
  }

  async #read(): Promise<void> {
    const [marker] = await listedInstances(this.site, this.#service);
    // As when Nacos's name is switched to Muster. Its own instances would seem to be all that Nacos has left.
    if (marker && this.opposite && marker.metadata.life === this.opposite.#life)
      throw new Error(`${this.site.url} leads to the same registry as ${this.opposite.site.url}`);
    // The time to settle runs from the end of an outage.
    if (!this.#answers && this.hasHadTrouble) this.#doubt(true);
    this.#hasMarker = marker !== undefined;
    if (!marker) {
      this.#doubt(this.#life !== undefined);
      await this.#write(this.#nextLife, false);
    }
    this.#answers = true;
    if (!marker) return;
    const { life = "", settled } = marker.metadata;
    if (life !== this.#life) {
      if (this.#life !== undefined || settled !== "true") this.#doubt(this.#life !== undefined);
      this.#life = life;
      this.#nextLife = randomUUID();
    }
    // So that the next mirror to start need not wait.
    if (settled !== "true" && this.standing === "settled") await this.#write(life, true);
  }

  #write(life: string, settled: boolean): Promise<void> {
    const metadata = { ...this.options.holdMetadata, life, settled: String(settled) };
    return registerBeating(this.site, this.#service, { ...MARKER_ADDRESS, metadata });
  }

  #doubt(isTrouble: boolean): void {
    this.era++;
    this.#troubleMs = performance.now();
    this.hasHadTrouble ||= isTrouble;
  }
}

import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";
import { markOf } from "./revised-request.js";
import { cycle, times } from "./workload.js";

export interface Instance {
  ip: string;
  port: number;
  weight: number;
  healthy: boolean;
  enabled: boolean;
  ephemeral: boolean;
  clusterName: string;
  metadata: Record<string, string>;
}

const WORDS = ["order", "payment", "user", "stock", "search", "gateway", "billing", "cart", "media", "audit"];
const SMALLEST_CONFIG_BYTES = 200;
const LARGEST_CONFIG_BYTES = 50_000;

export const CONTENT_LABEL = "revision=";

export function revisedContent(content: string, revision: number): string {
  return content.replace(String(markOf(0)), String(markOf(revision)));
}

/** Data that looks like a real deployment's, and is the same for the same seed. */
export class SeededData {
  readonly #generator: ReturnType<typeof xoroshiro128plus>;
  #instancesMade = 0;

  constructor(
    seed: number,
    private readonly shardIndex = 0,
  ) {
    this.#generator = xoroshiro128plus(seed);
    // The first values follow the seed closely; each jump moves to a distant part of the sequence.
    for (let jumps = 0; jumps <= shardIndex; jumps++) this.#generator.jump();
  }

  below(bound: number): number {
    return Math.floor(uniformFloat64(this.#generator) * bound);
  }

  /** Favours low numbers: the first tenth of the range is drawn about a third of the time. */
  skewedBelow(bound: number): number {
    return Math.floor(uniformFloat64(this.#generator) ** 2 * bound);
  }

  names(kind: string, count: number): string[] {
    return times(count, (index) => `${cycle(WORDS, index)}-${kind}-${this.shardIndex}-${index}`);
  }

  /** Has 3 to 10 metadata keys, far within Nacos's 1,024 characters. Its address is a loopback one of its own. */
  instance(): Instance {
    const serial = ++this.#instancesMade;
    const metadata = [
      ["protocol", "http"],
      ["version", `${this.below(4)}.${this.below(20)}.${this.below(10)}`],
      ["zone", `zone-${this.below(3)}`],
      ["preserved.register.source", "SPRING_CLOUD"],
      ["team", this.#word()],
      ["commit", this.below(2 ** 48).toString(16)],
      ["management.port", String(9000 + this.below(100))],
      ["context-path", `/api/${this.#word()}`],
      ["started-at", String(1.7e12 + this.below(1e10))],
      ["pod", `${this.#word()}-${this.below(2 ** 40).toString(36)}`],
    ].slice(0, 3 + this.below(8));
    return {
      ip: `127.${1 + (serial >> 16)}.${(serial >> 8) & 255}.${serial & 255}`,
      port: 8080 + this.shardIndex,
      weight: markOf(0),
      healthy: true,
      enabled: true,
      ephemeral: true,
      clusterName: "DEFAULT",
      metadata: Object.fromEntries(metadata),
    };
  }

  /** A properties file whose first line holds a revision. Without a size, most are small and a few are large. */
  content(bytes: number): string {
    const range = LARGEST_CONFIG_BYTES / SMALLEST_CONFIG_BYTES;
    const size = bytes || SMALLEST_CONFIG_BYTES * range ** (this.skewedBelow(1000) / 999);
    const heading = `${CONTENT_LABEL}${markOf(0)}\n`;
    let text = heading;
    while (text.length < size) text += `${this.#word()}.${this.#word()}.limit=${this.below(1e6)}\n`;
    return text.slice(0, Math.max(size, heading.length));
  }

  #word(): string {
    return cycle(WORDS, this.below(WORDS.length));
  }
}

import { uniformFloat64 } from "pure-rand/distribution/uniformFloat64";
import { xoroshiro128plus } from "pure-rand/generator/xoroshiro128plus";

/** All the randomness of one run. */
export class Chance {
  constructor(seed) {
    const generator = xoroshiro128plus(seed);
    // Neighbouring seeds start out alike.
    generator.jump();
    this.random = () => uniformFloat64(generator);
  }

  odds(probability) {
    return this.random() < probability;
  }

  between(low, high) {
    return low + this.random() * (high - low);
  }

  below(count) {
    return Math.floor(this.random() * count);
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** Each order of magnitude is as likely as the next, as with real delays. */
  spread(low, high) {
    return low * (high / low) ** this.random();
  }
}

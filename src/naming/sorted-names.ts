/** Short enough that making room in one is quick, and long enough that there are few. */
const BLOCK_NAMES = 1024;

/** The first place from which `isBefore` is false. */
function boundary(length: number, isBefore: (at: number) => boolean): number {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** A set that is always in order, as sorting a large one for a reader would hold the thread. */
export class SortedNames {
  length = 0;
  /** None is empty. */
  private readonly blocks: string[][] = [];

  add(name: string): void {
    const { place, block, at } = this.locate(name);
    if (block?.[at] === name) return;
    this.length++;
    if (!block) {
      this.blocks.push([name]);
      return;
    }
    block.splice(at, 0, name);
    if (block.length > BLOCK_NAMES) this.blocks.splice(place + 1, 0, block.splice(BLOCK_NAMES / 2));
  }

  delete(name: string): void {
    const { place, block, at } = this.locate(name);
    if (block?.[at] !== name) return;
    this.length--;
    if (block.length === 1) this.blocks.splice(place, 1);
    else block.splice(at, 1);
  }

  /** How many come before the name, which need not be here. */
  rankOf(name: string): number {
    const { place, at } = this.locate(name);
    return this.blocks.slice(0, place).reduce((rank, block) => rank + block.length, at);
  }

  slice(start = 0, end: number = this.length): string[] {
    const names: string[] = [];
    let first = 0;
    for (const block of this.blocks) {
      if (first >= end) break;
      if (first + block.length > start) names.push(...block.slice(Math.max(0, start - first), end - first));
      first += block.length;
    }
    return names;
  }

  /** Those from this one on. Good only until the next change. */
  *from(name: string): Generator<string> {
    const { place, block = [], at } = this.locate(name);
    yield* block.slice(at);
    for (const later of this.blocks.slice(place + 1)) yield* later;
  }

  /** Where the name is, or would go. */
  private locate(name: string): { place: number; block: string[] | undefined; at: number } {
    const { blocks } = this;
    const place = boundary(blocks.length - 1, (at) => (blocks[at + 1]?.[0] as string) <= name);
    const block = blocks[place];
    return { place, block, at: boundary(block?.length ?? 0, (at) => (block?.[at] as string) < name) };
  }
}

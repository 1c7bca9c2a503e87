import { setImmediate as nextTurn } from "node:timers/promises";

const SLICE_ITEMS = 500;
const SLICE_BYTES = 2 ** 20;

/** Hands out a long list a slice in each turn, so that the thread goes on serving. The first comes at once. */
export async function* slicesOf<Item>(
  items: Iterable<Item>,
  bytesOf: (item: Item) => number = () => 0,
): AsyncGenerator<Item[]> {
  let slice: Item[] = [];
  let bytes = 0;
  for (const item of items) {
    if (slice.length === SLICE_ITEMS || bytes >= SLICE_BYTES) {
      yield slice;
      await nextTurn();
      slice = [];
      bytes = 0;
    }
    slice.push(item);
    bytes += bytesOf(item);
  }
  if (slice.length > 0) yield slice;
}

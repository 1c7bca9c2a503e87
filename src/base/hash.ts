/* Quick hashes for spreading keys. Peers compare them, so they must never change. */

/** FNV-1a over UTF-16 code units. */
export function hashText(text: string): number {
  let hash = 0x811c9dc5 | 0;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return hash;
}

/** MurmurHash3's finalizer: each bit of the input sways every bit of the result. */
export function scramble(value: number): number {
  let hash = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  hash = Math.imul(hash ^ (hash >>> 13), 0xc2b2ae35);
  return hash ^ (hash >>> 16);
}

/** Rendezvous hashing: when a node comes or goes, only the keys that it wins or held move. */
export function rendezvous(key: string, nodes: readonly string[]): string | undefined {
  const keyHash = scramble(hashText(key));
  let winner: string | undefined;
  let best = Number.NEGATIVE_INFINITY;
  for (const node of nodes) {
    const score = scramble(keyHash ^ hashText(node));
    if (score > best) [winner, best] = [node, score];
  }
  return winner;
}

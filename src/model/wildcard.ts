interface Searchable<Piece> {
  indexOf(piece: Piece, from: number): number;
}

/** Whether the pieces occur one after another. It never goes back, so no pattern can make it slow. */
export function containsInOrder<Piece extends { length: number }>(
  text: Searchable<Piece>,
  pieces: readonly Piece[],
): boolean {
  let from = 0;
  for (const piece of pieces) {
    const at = text.indexOf(piece, from);
    if (at < 0) return false;
    from = at + piece.length;
  }
  return true;
}

/** Tests a whole name against a pattern in which "*" stands for any text. */
export function wildcardMatcher(pattern: string): (name: string) => boolean {
  const middle = pattern.split("*");
  const start = middle.shift() as string;
  const end = middle.pop();
  if (end === undefined) return (name) => name === pattern;
  return (name) =>
    name.length >= start.length + end.length &&
    name.startsWith(start) &&
    name.endsWith(end) &&
    containsInOrder(name.slice(start.length, name.length - end.length), middle);
}

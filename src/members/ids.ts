const ID_WORDS = 2;

/** 64 random bits as hexadecimal, for a node or a cluster. */
export function randomId(random: () => number): string {
  return Array.from({ length: ID_WORDS }, () =>
    Math.floor(random() * 2 ** 32)
      .toString(16)
      .padStart(8, "0"),
  ).join("");
}

const KIB = 1024;
const MIB = 1024 * KIB;

/** Fixed limits on input, each well above real use. docs/limits.md lists them for users. */
export const LIMITS = {
  /** Room for a 10 MiB config after JSON escaping. */
  messageBytes: 16 * MIB,
  jsonDepth: 32,
  /** Parsed, a value of three bytes can take 64, so the size of a body alone does not bound its cost. */
  jsonValues: 500_000,
  /** A message's type, headers and client address. */
  headerBytes: 64 * KIB,
  /** Keys and values together. Large Dubbo services pass Nacos's 1,024. */
  metadataCharacters: 64 * KIB,
  batchInstances: 20_000,
  clusterListCharacters: 4 * KIB,
  /** Everything that a connection says of itself at setup, which is kept for as long as it lasts. */
  setupBytes: 64 * KIB,
  callsPerConnection: 4096,
  unreadReplyBytes: 128 * MIB,
} as const;

const KIB = 1024;
const MIB = 1024 * KIB;

/** docs/http.md lists these for users. */
export const HTTP_LIMITS = {
  /** As in Nacos. The npm client sends an instance's metadata in the query. */
  headerBytes: 512 * KIB,
  bodyBytes: 4 * MIB,
  /** For the routes that take configs: room for a content of 10 MiB with every byte escaped. */
  largeBodyBytes: 32 * MIB,
  parameters: 1000,
  /** Requests on one connection that await their replies. */
  pipelined: 128,
  /** In one parameter, joined by commas. */
  listItems: 10_000,
  /** From a request's first byte to its last. */
  receiveMs: 120_000,
  /** Between a reply and the next request. Longer than the minute after which load balancers let go. */
  idleMs: 72_000,
} as const;

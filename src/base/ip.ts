const MAPPED = /^::ffff:(?=.*\.)/;

/** A dual-stack socket shows an IPv4 peer in IPv6 form. */
export function unmapped(ip: string): string {
  return ip.replace(MAPPED, "");
}

import { BlockList, isIP, isIPv6 } from "node:net";
import { callerIp } from "../../operations/caller.js";

/** More than any real chain of proxies. */
const MOST_HOPS = 16;

const familyOf = (ip: string): "ipv4" | "ipv6" => (isIPv6(ip) ? "ipv6" : "ipv4");

/** The proxies whose word on a caller's address is taken. */
export class TrustedProxies {
  private readonly subnets = new BlockList();

  /** Each is an address, or a subnet such as `10.0.0.0/8`. */
  constructor(proxies: readonly string[]) {
    for (const proxy of proxies) {
      const [ip = "", prefix] = proxy.split("/");
      if (prefix === undefined) this.subnets.addAddress(ip, familyOf(ip));
      else this.subnets.addSubnet(ip, Number(prefix), familyOf(ip));
    }
  }

  includes(ip: string): boolean {
    return this.subnets.check(ip, familyOf(ip));
  }

  /** Each proxy appends whom it heard from, so the list is read from its end, and only as far as proxies wrote it. */
  callerOf(peer: string, forwardedFor: string | string[] | undefined): string {
    if (typeof forwardedFor !== "string") return peer;
    let ip = peer;
    for (const hop of forwardedFor.split(",").slice(-MOST_HOPS).reverse()) {
      const earlier = callerIp({ remoteAddress: hop.trim() });
      if (!this.includes(ip) || !isIP(earlier)) break;
      ip = earlier;
    }
    return ip;
  }
}

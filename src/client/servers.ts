import { parseAddress } from "./address.js";
import { ClientError } from "./errors.js";
import { askHttp } from "./http.js";
import type { ClientOptions } from "./options.js";

function canonical(text: string): string {
  const { host, port } = parseAddress(text);
  return `${host.toLowerCase()}:${port}`;
}

/** As cluster.conf has them, with `#` comments. Not split at spaces, or a page's "Not found" would be two hosts. */
function addressesIn(text: string): string[] {
  const items = text.replace(/#.*/g, "").split(/[\r\n,;]/);
  return [...new Set(items.filter((item) => item.trim()).map(canonical))].sort();
}

/** The nodes to connect to, given outright or by an address server. */
export class Servers {
  /** Tells this cluster from others on the same host. */
  readonly name: string;
  #addresses: string[];

  constructor(
    private readonly options: Pick<ClientOptions, "servers" | "addressServer" | "tls">,
    private readonly timeoutMs: number,
    private readonly closing?: AbortSignal,
  ) {
    const { servers = [], addressServer } = options;
    this.#addresses = addressesIn([servers].flat().join());
    if (this.#addresses.length > 0 === (addressServer !== undefined)) {
      throw new TypeError("give either servers or addressServer");
    }
    if (addressServer !== undefined && !(/^https?:\/\//.test(addressServer) && URL.canParse(addressServer))) {
      throw new TypeError("addressServer must be an http(s) URL");
    }
    this.name = addressServer ?? this.#addresses.join();
  }

  get size(): number {
    return this.#addresses.length;
  }

  /** Every node, in a random order so that clients spread out; but the wanted one first and the shunned last. */
  async inTurn(wanted?: string, shunned?: string): Promise<string[]> {
    if (this.size === 0) await this.refresh();
    const rank = (address: string): number => Number(address === shunned) - Number(address === wanted);
    return this.#addresses
      .map((address) => ({ address, place: rank(address) + Math.random() }))
      .sort((a, b) => a.place - b.place)
      .map(({ address }) => address);
  }

  /** A failure leaves the list as it was. */
  async refresh(): Promise<void> {
    const { addressServer, tls } = this.options;
    if (!addressServer) return;
    const { status, text } = await askHttp(addressServer, {
      timeoutMs: this.timeoutMs,
      tls,
      signal: this.closing,
    });
    let addresses: string[];
    try {
      addresses = status === 200 ? addressesIn(text) : [];
    } catch (cause) {
      const reason = (cause as Error).message;
      throw new ClientError("unreachable", `the address server's answer is not a list: ${reason}`, { cause });
    }
    if (addresses.length === 0) {
      throw new ClientError("unreachable", `the address server named no node (status ${status})`);
    }
    this.#addresses = addresses;
  }
}

import { createSocket, type Socket } from "node:dgram";
import { isIPv4, isIPv6 } from "node:net";
import { unmapped } from "../base/ip.js";
import type { Log } from "../base/log.js";

export interface UdpAddress {
  readonly ip: string;
  readonly port: number;
}

const UNSENT_BYTES = 4 * 1024 * 1024;

/** Sends from a free port of the node's own address. It opens on first use, as most nodes never need it. */
export class UdpSocket {
  private socket: Socket | undefined;
  private bound = false;

  constructor(
    private readonly host: string,
    private readonly log: Log,
    private readonly received: (packet: Buffer, from: UdpAddress) => void,
  ) {}

  /** A packet that cannot be sent is lost like any other. */
  send(packet: Buffer, { ip, port }: UdpAddress): void {
    this.socket ??= this.open();
    if (this.bound && this.socket.getSendQueueSize() > UNSENT_BYTES) return;
    this.socket.send(packet, port, isIPv6(this.host) && isIPv4(ip) ? `::ffff:${ip}` : ip, () => {});
  }

  private open(): Socket {
    const socket = createSocket(isIPv6(this.host) ? "udp6" : "udp4");
    socket.on("message", (packet, { address, port }) =>
      this.received(packet, { ip: unmapped(address), port }),
    );
    socket.on("error", ({ message }) => {
      this.log.warn({ error: message }, "the UDP push socket failed; the next push opens another");
      this.socket = undefined;
      this.bound = false;
      socket.close();
    });
    socket.bind({ address: this.host, port: 0, exclusive: true }, () => {
      this.bound = true;
    });
    return socket.unref();
  }
}

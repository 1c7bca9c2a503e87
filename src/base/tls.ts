import { readFile } from "node:fs/promises";
import { createSecureContext, type Server, type TlsOptions } from "node:tls";
import { every, systemClock } from "./clock.js";
import { ServerError } from "./errors.js";
import type { Log } from "./log.js";

/** Paths of PEM files, or their contents. Without a `ca`, the authorities that Node.js trusts are used. */
export interface Pem {
  cert: string;
  key: string;
  ca: string | undefined;
}

/** How one port speaks TLS. */
export interface PortTls {
  files: Pem;
  /** Whether a client must show a certificate from the `ca`. */
  mutual: boolean;
}

const RELOAD_MS = 2000;
const HANDSHAKE_MS = 10_000;

async function readPem(files: Pem): Promise<Pem> {
  const [cert, key, ca] = await Promise.all(
    [files.cert, files.key, files.ca].map((path) => path && readFile(path, "utf8")),
  );
  if (!cert || !key) throw new Error("a file is empty");
  // Node.js would take any other text for a list of no authorities, and an empty one for its own list.
  if (ca !== undefined && !ca.includes("BEGIN CERTIFICATE"))
    throw new Error(`${files.ca} holds no certificate`);
  return { cert, key, ca };
}

/** The certificate, key and authorities as last found whole on disk. */
export class Certificates {
  private constructor(
    private readonly tls: PortTls,
    public pem: Pem,
  ) {}

  static async load(tls: PortTls): Promise<Certificates> {
    const certificates = new Certificates(tls, { cert: "", key: "", ca: undefined });
    await certificates.reload();
    return certificates;
  }

  get serverOptions(): TlsOptions {
    return { ...this.pem, requestCert: this.tls.mutual, handshakeTimeout: HANDSHAKE_MS };
  }

  /** Says whether the files have changed. If they cannot be used, it rejects and keeps what it had. */
  async reload(): Promise<boolean> {
    const { files } = this.tls;
    try {
      const pem = await readPem(files);
      if (JSON.stringify(pem) === JSON.stringify(this.pem)) return false;
      // Throws for a key that is not the certificate's, as when only one of the two has been replaced yet.
      createSecureContext(pem);
      this.pem = pem;
      return true;
    } catch (cause) {
      const message = `cannot use ${files.cert} and ${files.key} for TLS: ${(cause as Error).message}`;
      throw new ServerError("cannot-start", message, { cause });
    }
  }

  /**
   * Until the server closes. The files are read again and not watched, as Kubernetes replaces them by
   * swapping a link above them.
   */
  keepServing(server: Server, log: Log): void {
    let trouble: string | undefined;
    const file = this.tls.files.cert;
    const reloads = every(systemClock, RELOAD_MS, () =>
      this.reload().then(
        (changed) => {
          trouble = undefined;
          if (!changed) return;
          server.setSecureContext(this.pem);
          log.info({ file }, "reloaded the TLS certificate");
        },
        ({ message }: Error) => {
          if (message !== trouble) log.warn({ reason: message }, "kept the TLS certificate that is in use");
          trouble = message;
        },
      ),
    );
    server.once("close", () => reloads.cancel());
    // A handshake that times out is only reported, and its socket would stay open.
    server.on("tlsClientError", (_error, socket) => socket.destroy());
  }
}

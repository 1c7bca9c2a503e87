import { parseAddress } from "../client/address.js";
import type { NamespaceSummary } from "../client/admin/namespaces.js";
import { Connection } from "../client/connection.js";
import { askHttp } from "../client/http.js";
import { Login } from "../client/login.js";
import type { ClientOptions } from "../client/options.js";
import { canonicalNamespace } from "../model/namespace.js";
import { GRPC_PORT_OFFSET } from "../model/ports.js";
import { DEFAULT_GROUP } from "../model/service.js";

export interface Finding {
  check: string;
  ok: boolean;
  detail: string;
}

type Target = ClientOptions & { servers: string; namespace: string };

const TIMEOUT_MS = 5000;

/** Each check resolves to what it found, or throws what is wrong. They use only what Nacos has too. */
class Examination {
  #needsLogin = false;
  #headers: Record<string, string> = {};
  #connection: Connection | undefined;

  constructor(private readonly target: Target) {}

  async http(): Promise<string> {
    const advice =
      "give the HTTP port (usually 8848, not 9848), and a URL if there is TLS or another context path";
    const { status, text } = await this.#get("/v1/console/server/state").catch(({ message }): never => {
      throw new Error(`${message}; ${advice}`);
    });
    if (status !== 200 || !text.startsWith("{"))
      throw new Error(`the answer (${status}) is not a Nacos server's; ${advice}`);
    const { product = "Nacos", version, auth_enabled } = JSON.parse(text);
    this.#needsLogin = auth_enabled === "true";
    return `${product} ${version}`;
  }

  async ready(): Promise<string> {
    const { status, text } = await this.#get("/v1/console/health/readiness");
    if (status !== 200) throw new Error(text.slice(0, 200));
    return "it takes clients";
  }

  async grpc(): Promise<string> {
    const { servers, tls } = this.target;
    const port = parseAddress(servers).port + GRPC_PORT_OFFSET;
    try {
      this.#connection = await Connection.open(servers, { tls, timeoutMs: TIMEOUT_MS });
    } catch (error) {
      throw new Error(
        `SDKs need port ${port}, the HTTP port plus ${GRPC_PORT_OFFSET}, passed through as plain TCP: ${(error as Error).message}`,
      );
    }
    return `port ${port}`;
  }

  async login(): Promise<string> {
    const { servers, username, password, tls, contextPath } = this.target;
    if (!this.#needsLogin) return "the server asks for none";
    if (!username || !password)
      throw new Error("the server asks for a login: give --username and MUSTER_PASSWORD");
    this.#headers = { accessToken: await new Login({ username, password, tls, contextPath }).token(servers) };
    return `as ${username}`;
  }

  async namespace(): Promise<string> {
    const id = canonicalNamespace(this.target.namespace);
    const { status, text } = await this.#get("/v1/console/namespaces");
    if (status !== 200) throw new Error(`could not list the namespaces (${status}): ${text.slice(0, 200)}`);
    const all: NamespaceSummary[] = JSON.parse(text).data;
    const found = all.find(({ namespace }) => canonicalNamespace(namespace) === id);
    if (found) return `${id} holds ${found.configCount} configs`;
    const meant = all.find(({ namespace, namespaceShowName }) =>
      [namespace, namespaceShowName].some((name) => name.toLowerCase() === id.toLowerCase()),
    );
    if (meant)
      throw new Error(`clients must be given the id ${canonicalNamespace(meant.namespace)}, not ${id}`);
    const request = { namespace: id, groupName: DEFAULT_GROUP, pageNo: 1, pageSize: 1 };
    const listed = await this.#connection?.send("ServiceListRequest", request, { headers: this.#headers });
    if (listed?.body.count) return `${id} was never created, but holds services`;
    const ids = all.map(({ namespace }) => canonicalNamespace(namespace)).join(", ");
    throw new Error(
      `namespace ${id} was never created and is empty, or this user may not read it${ids && `; it may read ${ids}`}`,
    );
  }

  async close(): Promise<void> {
    await this.#connection?.close();
  }

  #get(path: string): Promise<{ status: number; text: string }> {
    const { servers, tls, contextPath = "" } = this.target;
    const url = `${tls ? "https" : "http"}://${servers}${contextPath.replace(/\/$/, "")}${path}`;
    return askHttp(url, { tls, timeoutMs: TIMEOUT_MS, headers: this.#headers });
  }
}

export async function examine(target: Target): Promise<Finding[]> {
  const examination = new Examination(target);
  const findings: Finding[] = [];
  for (const check of ["http", "ready", "grpc", "login", "namespace"] as const) {
    try {
      findings.push({ check, ok: true, detail: await examination[check]() });
    } catch (error) {
      findings.push({ check, ok: false, detail: (error as Error).message });
      // After any other failure, the checks that follow could only repeat it.
      if (check !== "grpc") break;
    }
  }
  await examination.close();
  return findings;
}

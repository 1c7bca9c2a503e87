import { once } from "node:events";
import { request as plainRequest } from "node:http";
import { request as secureRequest } from "node:https";
import { ClientError } from "./errors.js";
import type { TlsOptions } from "./options.js";

export interface HttpOptions {
  timeoutMs: number;
  tls?: TlsOptions | undefined;
  signal?: AbortSignal | undefined;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  form?: Record<string, string>;
}

const ANSWER_CHARACTERS = 1024 * 1024;

/** One small exchange. Not `fetch`, which cannot be given a certificate authority. */
export async function askHttp(
  url: string,
  { timeoutMs, tls, signal, headers, form }: HttpOptions,
): Promise<{ status: number; text: string }> {
  signal?.throwIfAborted();
  const ending = new AbortController();
  const end = (): void => ending.abort();
  const timer = setTimeout(end, timeoutMs);
  signal?.addEventListener("abort", end);
  try {
    const request = (url.startsWith("https:") ? secureRequest : plainRequest)(url, {
      ...(tls === true ? {} : tls),
      method: form ? "POST" : "GET",
      headers: form ? { ...headers, "content-type": "application/x-www-form-urlencoded" } : headers,
      agent: false,
      signal: ending.signal,
    });
    // Once the answer has begun, a failure is reported by reading it.
    request.on("error", () => {}).end(form && String(new URLSearchParams(form)));
    const [response] = await once(request, "response");
    let text = "";
    for await (const piece of response.setEncoding("utf8")) {
      text += piece;
      if (text.length > ANSWER_CHARACTERS) throw new Error("the answer is too long");
    }
    return { status: response.statusCode, text };
  } catch (cause) {
    signal?.throwIfAborted();
    const reason = ending.signal.aborted ? `no answer within ${timeoutMs} ms` : (cause as Error).message;
    throw new ClientError("unreachable", `cannot reach ${new URL(url).origin}: ${reason}`, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  }
}

import { AdminError, AdminHttp, baseUrlOf } from "../client/admin/http.js";
import { type AdminFlags, givenPassword } from "./admin.js";

/** The download as a whole may take any time. */
const SILENCE_MS = 60_000;

/** The admin client holds an answer in memory and gives it a deadline, neither of which suits a backup. */
export async function* downloadBackup(
  { address, username }: AdminFlags,
  interrupted: AbortSignal,
): AsyncGenerator<Uint8Array> {
  const baseUrl = baseUrlOf(address);
  const password = givenPassword();
  const session = password && (await new AdminHttp({ address }).logIn(username, password));
  const headers = session ? { accessToken: session.accessToken } : undefined;
  const silent = new AbortController();
  const silence = setTimeout(
    () => silent.abort(new Error(`nothing came for ${SILENCE_MS / 1000} s`)),
    SILENCE_MS,
  );
  const signal = AbortSignal.any([interrupted, silent.signal]);
  try {
    const response = await fetch(`${baseUrl}/v3/muster/backup`, { headers, redirect: "error", signal });
    if (!response.ok) {
      const { data } = (await response.json().catch(() => ({}))) as { data?: string };
      throw new AdminError(data ?? `${baseUrl} answered with status ${response.status}`, response.status);
    }
    for await (const piece of response.body ?? []) {
      yield piece;
      silence.refresh();
    }
  } catch (cause) {
    interrupted.throwIfAborted();
    if (cause instanceof AdminError) throw cause;
    const { message } = ((cause as Error).cause ?? cause) as Error;
    throw new AdminError(`no whole backup came from ${baseUrl}: ${message}`, undefined, { cause });
  } finally {
    clearTimeout(silence);
  }
}

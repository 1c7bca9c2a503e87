import {
  keepPreviousData,
  MutationCache,
  QueryCache,
  QueryClient,
  type UseQueryResult,
  useQuery,
} from "@tanstack/react-query";
import { useRef } from "react";
import { allowAbsence } from "../../client/admin/http.js";
import { AdminClient, AdminError } from "../../client/admin/index.js";
import type { NamespaceOverview } from "../../model/console-views.js";
import { useSession } from "./session.js";
import { storedText } from "./store.js";

const LIVE_MS = 2000;
/** For what seldom changes, or is dear to ask. */
export const SLOW_MS = 15_000;
const REST_FACTOR = 10;
/** An import or an export of a large namespace takes a while. */
const TIMEOUT_MS = 60_000;

export const IDENTITY = ["identity"];

/** Empty while nobody is logged in. */
export const token = storedText("token", "");

/** The API is wherever the page came from. */
export const API_URL = new URL(".", location.href);

export const admin = new AdminClient({
  address: API_URL.href,
  accessToken: () => token.value || undefined,
  timeoutMs: TIMEOUT_MS,
});

export function isDenied(error: unknown): boolean {
  return error instanceof AdminError && error.status === 403;
}

/** That something does not exist is an answer, which a page shows in its own way. */
export function unlessAbsent<Data>(request: Promise<Data>): Promise<Data | null> {
  return request.catch((error: unknown) => allowAbsence(error) ?? null);
}

/** A refusal may mean that the login has ended, or that a permission was taken away. Asking who we are tells which. */
function doubtIdentity(error: unknown): void {
  if (isDenied(error)) void queryClient.invalidateQueries({ queryKey: IDENTITY }, { cancelRefetch: false });
}

export const queryClient: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, { queryKey }): void {
      if (queryKey[0] !== IDENTITY[0]) doubtIdentity(error);
    },
  }),
  mutationCache: new MutationCache({ onError: doubtIdentity }),
  // A browser that has no internet may still reach the node.
  defaultOptions: { queries: { retry: false, networkMode: "always" }, mutations: { networkMode: "always" } },
});

/**
 * Asks again and again while the tab is visible. The last answer stays until the next has come. A slow
 * answer is asked for less often, so that an open tab takes little of a large or busy node.
 */
export function useLive<Data>(
  queryKey: readonly unknown[],
  ask: () => Promise<Data>,
  everyMs: number = LIVE_MS,
): UseQueryResult<Data> {
  const { hasEnded } = useSession();
  const tookMs = useRef(0);
  return useQuery({
    queryKey,
    async queryFn(): Promise<Data> {
      const startedMs = performance.now();
      const data = await ask();
      tookMs.current = performance.now() - startedMs;
      return data;
    },
    refetchInterval: () => Math.max(everyMs, Math.min(SLOW_MS, REST_FACTOR * tookMs.current)),
    placeholderData: keepPreviousData,
    enabled: !hasEnded,
  });
}

export function useNamespaces(): UseQueryResult<NamespaceOverview[]> {
  const { hasEnded } = useSession();
  return useQuery({
    queryKey: ["namespaces"],
    queryFn: () => admin.namespaces.overview(),
    refetchInterval: SLOW_MS,
    // Every part of a page uses it, and need not ask again as it appears.
    staleTime: LIVE_MS,
    enabled: !hasEnded,
  });
}

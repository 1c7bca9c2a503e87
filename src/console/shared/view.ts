import { useNavigate, useSearchParams } from "react-router";
import type { PageRequest } from "../../client/admin/pages.js";
import { DEFAULT_NAMESPACE } from "../../model/namespace.js";
import { useNamespaces } from "./api.js";

/* All that tells one view from another is in its URL. Names go in the query, where any text is safe. */

type Parameters = Record<string, string | number | undefined>;

export const PAGE_SIZES = [20, 50, 100, 500];

export function linkTo(path: string, parameters: Parameters): string {
  const given = Object.entries(parameters).filter(([, value]) => value !== undefined && value !== "");
  return `${path}?${new URLSearchParams(given.map(([name, value]) => [name, String(value)]))}`;
}

export function serviceLink(ns: string, group: string, name: string, more: Parameters = {}): string {
  return linkTo("/services/view", { ns, group, name, ...more });
}

export function configLink(ns: string, group: string, name: string, more: Parameters = {}): string {
  return linkTo("/configs/view", { ns, group, name, ...more });
}

export interface View {
  namespace: string;
  page: PageRequest;
  /** Empty if it is not given. */
  get(name: string): string;
  /** Changes a filter, which leads back to the first page and is no step in the browser's history. */
  refine(changes: Parameters): void;
}

export function useView(): View {
  const [parameters] = useSearchParams();
  const navigate = useNavigate();
  const namespaces = useNamespaces();
  const get = (name: string): string => parameters.get(name) ?? "";
  return {
    namespace: get("ns") || (namespaces.data?.[0]?.id ?? DEFAULT_NAMESPACE),
    page: {
      pageNo: /^[1-9]\d{0,8}$/.test(get("page")) ? Number(get("page")) : 1,
      pageSize: PAGE_SIZES.find((size) => String(size) === get("size")) ?? (PAGE_SIZES[0] as number),
    },
    get,
    refine(changes): void {
      // A delayed search may call this after another filter has changed, so the URL is read afresh.
      const now = new URL(location.hash.slice(1), location.origin);
      const kept = Object.fromEntries(now.searchParams);
      void navigate(linkTo(now.pathname, { ...kept, page: undefined, cursor: undefined, ...changes }), {
        replace: true,
      });
    },
  };
}

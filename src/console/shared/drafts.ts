import { STORAGE_PREFIX, Store } from "./store.js";

/** One version of a config, as the server has it. */
export interface Published {
  content: string;
  md5: string;
  fields: Fields;
}

/** The names are set only for a new config. */
export type Fields = Partial<
  Record<"dataId" | "groupName" | "type" | "desc" | "appName" | "configTags", string>
>;

/** What was typed for a config and is not yet published. */
export interface Draft {
  /** The view in which it was typed. */
  link: string;
  namespace: string;
  label: string;
  /** What it started from. Undefined for a new config. */
  base: Published | undefined;
  /** With "\n" for every line ending. */
  text: string;
  /** Only those that were changed. */
  fields: Fields;
}

const KEY = `${STORAGE_PREFIX}drafts`;

interface Drafts {
  /** Another user who logs in at this tab does not inherit them. */
  owner: string;
  byLink: Record<string, Draft>;
}

/** They are kept for this tab alone and end with it, as a config may hold secrets. */
export const drafts = new Store<Drafts>(
  JSON.parse(sessionStorage.getItem(KEY) ?? '{"owner":"","byLink":{}}'),
);

export function setDraft(link: string, draft: Draft | undefined): void {
  const { [link]: _replaced, ...others } = drafts.value.byLink;
  drafts.set({ ...drafts.value, byLink: draft ? { ...others, [link]: draft } : others });
}

export function resetDrafts(owner: string): void {
  drafts.set({ owner, byLink: {} });
}

export function draftCount(): number {
  return Object.keys(drafts.value.byLink).length;
}

function store(): void {
  // Drafts too large for the browser's storage stay in memory. An older copy must not come back in their place.
  sessionStorage.removeItem(KEY);
  try {
    sessionStorage.setItem(KEY, JSON.stringify(drafts.value));
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
}

let storing: ReturnType<typeof setTimeout> | undefined;
drafts.subscribe(() => {
  clearTimeout(storing);
  storing = setTimeout(store, 500);
});
addEventListener("pagehide", store);
addEventListener("beforeunload", (event) => {
  if (draftCount() > 0) event.preventDefault();
});

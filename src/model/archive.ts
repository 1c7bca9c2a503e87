/** "app-names" is the layout of Nacos 1.x, and "metadata" the later one. */
export type ArchiveLayout = "app-names" | "metadata";

export interface ArchivedConfig {
  group: string;
  dataId: string;
  content: string;
  type?: string;
  description?: string;
  appName?: string;
  /** Joined by commas. */
  configTags?: string;
  use?: string;
  effect?: string;
  schema?: string;
  encryptedDataKey?: string;
}

export function archivedBytes({ content, schema = "" }: ArchivedConfig): number {
  return content.length + schema.length;
}

export interface ReadArchive {
  configs: ArchivedConfig[];
  unrecognized: { itemName: string; reason: string }[];
}

export type ArchiveProblem = "unreadable" | "metadata" | "unwritable" | "too-costly";

/** Something wrong with an archive as a whole. */
export class ArchiveError extends Error {
  constructor(
    readonly problem: ArchiveProblem,
    message: string,
  ) {
    super(message);
  }
}

/** As it crosses threads, where cloning would drop an error's own fields. */
export type ArchiveOutcome<Value> = { value: Value } | { problem: ArchiveProblem; message: string };

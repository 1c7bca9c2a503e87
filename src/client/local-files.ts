import { createHash, randomUUID } from "node:crypto";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import type { Warn } from "./options.js";
import { Turns } from "./waiting.js";

/** File systems allow 255 bytes, and a name gains an ending. */
const LONGEST_NAME = 200;

export function shortHash(text: string): string {
  return createHash("sha256").update(text).digest("hex").slice(0, 16);
}

/** One file name for any text: it holds no separator and never starts with a dot. */
export function fileName(text: string): string {
  const name = text.replace(/^\.|[^\w.@-]+/g, (odd) =>
    Buffer.from(odd).toString("hex").replace(/../g, "%$&"),
  );
  return name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME - 20)}~${shortHash(text)}` : name;
}

/** The client's files, by paths within its directory. No trouble with them is more than a warning. */
export class LocalFiles {
  readonly #turns = new Turns();
  /** What each file is yet to become. Changes that come faster than the disk merge here. */
  readonly #unwritten = new Map<string, () => string | undefined>();
  readonly #complaints = new Map<string, string>();

  /** Without a directory there are no files, and nothing is kept. */
  constructor(
    private readonly directory: string | undefined,
    private readonly warn: Warn,
  ) {}

  /** Undefined for a file that is absent, or that `parse` throws on. */
  async read<Value>(path: string, parse: (text: string) => Value): Promise<Value | undefined> {
    if (!this.directory) return undefined;
    const file = join(this.directory, path);
    try {
      const value = parse(new TextDecoder().decode(await this.#turns.take(path, () => readFile(file))));
      this.#complaints.delete(file);
      return value;
    } catch (error) {
      const reason = error instanceof z.ZodError ? new Error(z.prettifyError(error)) : (error as Error);
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") this.#complain(file, `ignored ${file}`, reason);
      return undefined;
    }
  }

  /** Replaces the file in the background, or removes it if there is no text. */
  keep(path: string, text: () => string | undefined): void {
    const { directory } = this;
    if (!directory) return;
    const isQueued = this.#unwritten.has(path);
    this.#unwritten.set(path, text);
    if (isQueued) return;
    void this.#turns.take(path, async () => {
      const latest = this.#unwritten.get(path)?.();
      this.#unwritten.delete(path);
      try {
        await replaceFile(join(directory, path), latest);
      } catch (error) {
        const { code } = error as NodeJS.ErrnoException;
        this.#complain(directory, `could not write in ${directory}`, new Error(code, { cause: error }));
      }
    });
  }

  flushed(): Promise<void> {
    return this.#turns.finished();
  }

  /** Files are read again and again, but one fault is told once. */
  #complain(place: string, what: string, error: Error): void {
    if (this.#complaints.get(place) !== error.message) this.warn(what, error);
    this.#complaints.set(place, error.message);
  }
}

/** By renaming, as other processes may share the directory. For its owner alone, as configs hold secrets. */
async function replaceFile(file: string, text: string | undefined): Promise<void> {
  if (text === undefined) return rm(file, { force: true });
  const draft = join(dirname(file), `.${randomUUID()}`);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  try {
    await writeFile(draft, text, { mode: 0o600 });
    await rename(draft, file);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}

import { hash, randomUUID } from "node:crypto";
import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { z } from "zod";
import type { Warn } from "./options.js";
import { Turns } from "./waiting.js";

/** File systems allow 255 bytes, and a name gains an ending. */
const LONGEST_NAME = 200;
/** Thousands of keys are read as an application starts, and it may open only so many files. */
const READS_AT_ONCE = 8;
/** Between rounds of writing, or a long list that keeps changing would keep a core and the disk busy. */
const WRITE_PAUSE_MS = 1000;

export function shortHash(text: string): string {
  return hash("sha256", text).slice(0, 16);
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
  readonly #reads = new Turns();
  #readCount = 0;
  /** What each file is yet to become. Changes that come faster than they are written merge here. */
  readonly #unwritten = new Map<string, () => string | undefined>();
  #writing: Promise<void> | undefined;
  readonly #complaints = new Map<string, string>();

  /** Without a directory there are no files, and nothing is kept. */
  constructor(
    private readonly directory: string | undefined,
    private readonly closing: AbortSignal,
    private readonly warn: Warn,
  ) {}

  /** Undefined for a file that is absent, or that `parse` throws on. */
  async read<Value>(path: string, parse: (text: string) => Value): Promise<Value | undefined> {
    if (!this.directory) return undefined;
    const file = join(this.directory, path);
    try {
      const unwritten = this.#unwritten.get(path);
      const text = unwritten ? unwritten() : await this.#textOf(file);
      const value = text === undefined ? undefined : parse(text);
      this.#complaints.delete(file);
      return value;
    } catch (error) {
      const reason = error instanceof z.ZodError ? new Error(z.prettifyError(error)) : (error as Error);
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") this.#complain(file, `ignored ${file}`, reason);
      return undefined;
    }
  }

  /** Tells by one look which names a folder may hold. If it cannot be listed, that is all of them. */
  async mayHold(folder: string): Promise<(name: string) => boolean> {
    try {
      // In lower case, as a file system may ignore case.
      const names = this.directory ? await readdir(join(this.directory, folder)) : [];
      const held = new Set(names.map((name) => name.toLowerCase()));
      return (name) => held.has(name.toLowerCase());
    } catch (error) {
      return () => (error as NodeJS.ErrnoException).code !== "ENOENT";
    }
  }

  /** Replaces the file in the background, or removes it if there is no text. */
  keep(path: string, text: () => string | undefined): void {
    if (!this.directory) return;
    this.#unwritten.set(path, text);
    this.#writing ??= this.#writeAll(this.directory);
  }

  /** Call once `closing` has aborted. */
  async flushed(): Promise<void> {
    await this.#writing;
  }

  async #textOf(file: string): Promise<string> {
    const bytes = await this.#reads.take(String(this.#readCount++ % READS_AT_ONCE), () => readFile(file));
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  }

  async #writeAll(directory: string): Promise<void> {
    while (this.#unwritten.size > 0) {
      for (const path of [...this.#unwritten.keys()]) {
        const text = this.#unwritten.get(path);
        try {
          await replaceFile(join(directory, path), text?.());
        } catch (error) {
          const { code } = error as NodeJS.ErrnoException;
          this.#complain(directory, `could not write in ${directory}`, new Error(code, { cause: error }));
        }
        if (this.#unwritten.get(path) === text) this.#unwritten.delete(path);
      }
      await sleep(WRITE_PAUSE_MS, undefined, { signal: this.closing }).catch(() => {});
    }
    this.#writing = undefined;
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

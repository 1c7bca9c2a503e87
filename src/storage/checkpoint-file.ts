import { open, rename, rm } from "node:fs/promises";
import { pack, unpack } from "msgpackr";
import type { FileSystem } from "../model/storage.js";
import { BlockReader, encodeBlock } from "./blocks.js";
import { UNFINISHED } from "./format.js";
import { PRIVATE_FILE_MODE } from "./local-file-system.js";

/* A header block and then a block for each page. Nothing depends on it, so no fault in it stops a node. */
export const CHECKPOINT_NAME = "ephemeral";
const FORMAT = 1;

export class CheckpointFile<Page> {
  private end = 0;

  constructor(private readonly files: FileSystem) {}

  /** Throws, before yielding anything, if the file is damaged. A last write that was cut short is left out. */
  read(): Iterable<Page> {
    if (!this.files.list().includes(CHECKPOINT_NAME)) return [];
    const file = this.files.open(CHECKPOINT_NAME);
    const bodies: Buffer[] = [];
    try {
      const blocks = new BlockReader(file);
      for (let body = blocks.next(); body; body = blocks.next()) bodies.push(body);
      if (bodies.length === 0 || (blocks.position < blocks.size && !blocks.restIsTorn()))
        throw new Error(`it is damaged at byte ${blocks.position}`);
    } finally {
      file.close();
    }
    const { format } = unpack(bodies.reverse().pop() as Buffer);
    if (format !== FORMAT)
      throw new Error(`it has format ${format}, and this release reads format ${FORMAT}`);
    return (function* (): Generator<Page> {
      for (let body = bodies.pop(); body; body = bodies.pop()) yield unpack(body);
    })();
  }

  /** Adds to the file, or replaces it in one step. One at a time, and the first and any after a failure afresh. */
  async save(pages: Iterable<Page>, afresh: boolean): Promise<void> {
    const path = this.files.pathOf(CHECKPOINT_NAME);
    const target = afresh ? path + UNFINISHED : path;
    const file = await open(target, afresh ? "w" : "a", PRIVATE_FILE_MODE);
    const append = (value: unknown): Promise<void> => {
      const block = encodeBlock(this.end, [pack(value)]);
      this.end += block.length;
      return file.appendFile(block);
    };
    try {
      if (afresh) {
        this.end = 0;
        await append({ format: FORMAT });
      }
      for (const page of pages) await append(page);
      await file.datasync();
    } catch (error) {
      // On a full disk, the log needs the room more.
      if (afresh) await rm(target, { force: true });
      throw error;
    } finally {
      await file.close();
    }
    if (afresh) await rename(target, path);
  }
}

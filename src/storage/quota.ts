import { rm, writeFile } from "node:fs/promises";
import { isOutOfSpace } from "./free-space.js";

/** Free space does not show a user's quota. Only writing does, so this writes a file and removes it. */
export async function canWrite(path: string, bytes: number): Promise<boolean> {
  try {
    await writeFile(path, Buffer.alloc(bytes));
    return true;
  } catch (error) {
    if (isOutOfSpace(error)) return false;
    throw error;
  } finally {
    await rm(path, { force: true });
  }
}

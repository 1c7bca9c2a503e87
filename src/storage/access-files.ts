import { randomBytes } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { createAtomically, UNFINISHED } from "./format.js";
import { LocalFileSystem } from "./local-file-system.js";

/** One line of text in the data directory that only its owner can read. */
class SecretFile {
  readonly path: string;
  private readonly files: LocalFileSystem;

  constructor(
    dataDir: string,
    private readonly name: string,
  ) {
    this.files = new LocalFileSystem(dataDir);
    this.path = this.files.pathOf(name);
  }

  read(): string | undefined {
    return existsSync(this.path) ? readFileSync(this.path, "utf8").trim() : undefined;
  }

  write(text: string): string {
    this.files.remove(this.name + UNFINISHED);
    createAtomically(this.files, this.name, [Buffer.from(`${text}\n`)]);
    return text;
  }

  remove(): void {
    this.files.remove(this.name);
    this.files.sync();
  }
}

/** Holds the administrator's password, if it was generated here. */
export const passwordFile = (dataDir: string): SecretFile => new SecretFile(dataDir, "admin-password");

/** Holds the hash of a password that the administrator is to be given when the node next starts. */
export const resetFile = (dataDir: string): SecretFile => new SecretFile(dataDir, "admin-password-reset");

/** Has no character that a URL or a shell would need escaped. */
export const generatePassword = (): string => randomBytes(16).toString("hex");

import { createHash } from "node:crypto";
import { pack, unpack } from "msgpackr";
import { ServerError } from "../base/errors.js";
import type { OpenFile } from "../model/storage.js";
import { BlockReader, blockEncoder } from "./blocks.js";
import { openToRead } from "./local-file-system.js";

/*
 * A header block, a block for each chunk of a complete snapshot, and an end block with a digest of all
 * the bodies before it. Each block has checksums, but only the digest tells a mix of two backups from one.
 */
const FORMAT = 1;
const SIGNATURE = Buffer.from("muster backup\n");
const CHUNK = 1;
const END = 2;

export interface BackupHeader {
  createdAtMs: number;
  /** The release that wrote it. */
  version: string;
  clusterId: string;
  /** The log entry as of which it holds the state. */
  index: number;
  term: number;
  featureLevel: number;
}

export async function* encodeBackup(
  header: BackupHeader,
  chunks: AsyncIterable<Uint8Array>,
): AsyncGenerator<Buffer> {
  const digest = createHash("sha256");
  const encode = blockEncoder();
  const block = (...parts: Uint8Array[]): Buffer => {
    for (const part of parts) digest.update(part);
    return encode(...parts);
  };
  yield block(SIGNATURE, pack({ format: FORMAT, ...header }));
  for await (const chunk of chunks) yield block(Uint8Array.of(CHUNK), chunk);
  yield block(Uint8Array.of(END), digest.copy().digest());
}

function isSigned(body: Buffer | undefined): body is Buffer {
  return body?.subarray(0, SIGNATURE.length).equals(SIGNATURE) ?? false;
}

/** Looks at the first block only. */
export function beginsAsBackup(path: string): boolean {
  const file = openToRead(path);
  try {
    return isSigned(new BlockReader(file).next());
  } finally {
    file.close();
  }
}

/** An open backup. It can be read many times, and is checked each time. */
export class BackupFile {
  readonly header: BackupHeader;
  private readonly file: OpenFile;

  /** `name` stands for it in errors. */
  constructor(
    path: string,
    private readonly name = path,
  ) {
    this.file = openToRead(path);
    try {
      this.header = this.readHeader();
    } catch (error) {
      this.close();
      throw error;
    }
  }

  get bytes(): number {
    return this.file.size();
  }

  /** What it yields is vouched for only once it has ended without throwing. */
  *chunks(): Generator<Buffer> {
    const blocks = new BlockReader(this.file);
    const digest = createHash("sha256");
    for (let body = blocks.next(); body; body = blocks.next()) {
      if (body[0] === END) {
        if (!digest.digest().equals(body.subarray(1))) throw this.refusal("is damaged: its digest is wrong");
        if (blocks.position < blocks.size) throw this.refusal("is damaged: other bytes follow its end");
        return;
      }
      digest.update(body);
      if (body[0] === CHUNK) yield body.subarray(1);
    }
    throw this.refusal(
      `is cut short or damaged: only ${blocks.position} of its ${blocks.size} bytes can be read, and not its end`,
    );
  }

  verify(): void {
    for (const _chunk of this.chunks());
  }

  close(): void {
    this.file.close();
  }

  private readHeader(): BackupHeader {
    const body = new BlockReader(this.file).next();
    if (!isSigned(body)) {
      throw this.refusal(
        "is not a Muster backup, or its start is damaged; if it was compressed, unpack it first",
      );
    }
    const { format, ...header } = unpack(body.subarray(SIGNATURE.length));
    if (format !== FORMAT) {
      throw this.refusal(
        `has backup format ${format}, and this release reads format ${FORMAT}; use a later release`,
      );
    }
    return header;
  }

  private refusal(finding: string): ServerError {
    return new ServerError("invalid", `${this.name} ${finding}`);
  }
}

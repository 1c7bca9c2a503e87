import { pack, Unpackr } from "msgpackr";
import type { Membership } from "./member.js";
import { MACHINE_NAMES, type MachineName } from "./state-machine.js";

/*
 * An entry's data starts with a byte that gives its kind. A membership follows as msgpack. A command
 * has its proposer's id and sequence, by which the proposing node knows it again, and then msgpack.
 */
const NO_OP = 0;
const MEMBERSHIP = 1;
const FIRST_MACHINE = 2;
const NUMBER_BYTES = 6;
const PROPOSER_AT = 1;
const SEQUENCE_AT = PROPOSER_AT + NUMBER_BYTES;
const COMMAND_AT = SEQUENCE_AT + NUMBER_BYTES;
const LENGTH_BYTES = 4;

export const MAX_PROPOSER_ID = 2 ** (8 * NUMBER_BYTES) - 1;
export const NO_OP_DATA: Uint8Array = Uint8Array.of(NO_OP);

/** Copies binary fields, so that a machine that keeps one does not pin the whole batch. */
export const unpacker = new Unpackr({ useRecords: false, copyBuffers: true });

export function membershipData(membership: Membership): Uint8Array {
  return Buffer.concat([Uint8Array.of(MEMBERSHIP), pack(membership)]);
}

export function membershipIn(data: Uint8Array): Membership | undefined {
  return data[0] === MEMBERSHIP ? unpacker.unpack(data.subarray(1)) : undefined;
}

export function isCommand(data: Uint8Array): boolean {
  return (data[0] as number) >= FIRST_MACHINE;
}

export function machineOf(data: Uint8Array): MachineName | undefined {
  return MACHINE_NAMES[(data[0] as number) - FIRST_MACHINE];
}

export function proposerOf(data: Uint8Array): number {
  return readNumber(data, PROPOSER_AT, NUMBER_BYTES);
}

export function sequenceOf(data: Uint8Array): number {
  return readNumber(data, SEQUENCE_AT, NUMBER_BYTES);
}

export function commandIn(data: Uint8Array): unknown {
  return unpacker.unpack(data.subarray(COMMAND_AT));
}

/**
 * The data of several entries, each after its length, in a buffer of exactly that size. Entries cross
 * threads and links this way, as cloning a view would copy all that lies behind it.
 */
export type Bundle = Uint8Array;

export function bundle(items: Uint8Array[]): Bundle {
  const packed = Buffer.allocUnsafeSlow(items.reduce((sum, item) => sum + LENGTH_BYTES + item.length, 0));
  let at = 0;
  for (const item of items) {
    at = packed.writeUInt32BE(item.length, at);
    packed.set(item, at);
    at += item.length;
  }
  return packed;
}

export interface PackedCommand {
  machine: MachineName;
  packed: Uint8Array;
}

export function bundleCommands(proposerId: number, firstSequence: number, commands: PackedCommand[]): Bundle {
  const size = commands.reduce((sum, { packed }) => sum + LENGTH_BYTES + COMMAND_AT + packed.length, 0);
  const bytes = Buffer.allocUnsafeSlow(size);
  let at = 0;
  let sequence = firstSequence;
  for (const { machine, packed } of commands) {
    at = bytes.writeUInt32BE(COMMAND_AT + packed.length, at);
    at = bytes.writeUInt8(FIRST_MACHINE + MACHINE_NAMES.indexOf(machine), at);
    at = bytes.writeUIntBE(proposerId, at, NUMBER_BYTES);
    at = bytes.writeUIntBE(sequence++, at, NUMBER_BYTES);
    bytes.set(packed, at);
    at += packed.length;
  }
  return bytes;
}

/** The items are views of the bundle. */
export function unbundle(packed: Bundle): Uint8Array[] {
  const { buffer, byteOffset } = packed;
  const items: Uint8Array[] = [];
  for (let at = 0; at < packed.length; ) {
    const length = readNumber(packed, at, LENGTH_BYTES);
    items.push(new Uint8Array(buffer, byteOffset + at + LENGTH_BYTES, length));
    at += LENGTH_BYTES + length;
  }
  return items;
}

function readNumber(data: Uint8Array, at: number, length: number): number {
  let value = 0;
  for (let offset = at; offset < at + length; offset++) value = value * 256 + (data[offset] as number);
  return value;
}

import type { Failure } from "../base/errors.js";

export const DISK_FULL: Failure = {
  code: "unavailable",
  message: "durable writes are refused while the disk of this node or of the leader is full or stalled",
};

export const NO_ROOM: Failure = {
  code: "unavailable",
  message: "durable writes are refused: too many members are unreachable, behind or short of disk space",
};

export const BACKED_UP: Failure = { code: "overloaded", message: "the log is backed up; retry shortly" };

export const NO_LEADER: Failure = {
  code: "unavailable",
  message: "this node cannot reach a leader; retry, or use another node",
};

export const UNKNOWN: Failure = {
  code: "outcome-unknown",
  message: "the write was not confirmed in time, and may or may not take effect; read before you retry",
};

export const BEHIND: Failure = {
  code: "unavailable",
  message: "this node is still catching up with the leader; retry, or use another node",
};

export const TIMED_OUT: Failure = {
  code: "outcome-unknown",
  message: "the change was not confirmed in time; look at the cluster's status before you retry",
};

export const NOT_EMPTY: Failure = {
  code: "conflict",
  message:
    "that node belongs to another cluster or was removed from this one; empty its data directory first",
};

export const NOT_JOINED: Failure = {
  code: "outcome-unknown",
  message:
    "that node has not joined yet; it must be running, with the cluster secret and an empty data directory",
};

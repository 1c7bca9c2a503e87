import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Server, Socket } from "node:net";
import { BACKLOG } from "../runtime/listen.js";

/*
 * Several threads accept from one listening socket. Node.js 20 has no public way to do that, so
 * the private `_handle` field is used, in this file only.
 */

/** Undefined where sockets have no descriptors, as on Windows. */
export function descriptorOf(listener: Server | Socket): number | undefined {
  const fd = (listener as { _handle?: { fd?: number } })._handle?.fd;
  return fd !== undefined && fd >= 0 ? fd : undefined;
}

const FIRST_INHERITED_FD = 3;

const SEND_BACK = `
  const { Socket } = require("node:net");
  process.on("message", (fd) => process.send(fd, new Socket({ fd, readable: false, writable: false })._handle));
`;

/**
 * Makes each listener accept from the socket behind another thread's descriptor.
 *
 * Each gets a descriptor of its own. If threads shared one, each would close it on stopping, and
 * the later closes could hit whatever file had been given that number meanwhile. Node.js has no
 * `dup`, but a descriptor sent back by a child process arrives as a new one.
 */
export async function listenAlongside(listeners: Server[], descriptors: number[]): Promise<void> {
  const child = spawn(process.execPath, ["--eval", SEND_BACK], {
    stdio: ["ignore", "ignore", "ignore", ...descriptors, "ipc"],
    env: { ...process.env, NODE_OPTIONS: "" },
  });
  const exited = new AbortController();
  child.once("exit", (code) =>
    exited.abort(new Error(`the helper that shares the ports exited with ${code}`)),
  );
  try {
    for (const [at, listener] of listeners.entries()) {
      child.send(FIRST_INHERITED_FD + at);
      const [, handle] = await once(child, "message", { signal: exited.signal });
      await once(listener.listen(handle, BACKLOG), "listening");
    }
  } finally {
    // False if it has exited already, as when a signal went to the whole process group.
    if (child.kill()) await once(child, "exit");
  }
}

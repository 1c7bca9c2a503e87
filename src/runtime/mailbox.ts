import type { Failure, Outcome } from "../base/errors.js";

/*
 * A protocol is an interface with one method per kind of message: its parameter is the message and
 * its return type the reply. Messages are plain data and are never changed after sending, because
 * the receiver may share the sender's thread.
 */
type MessageOf<Method> = Method extends (message: infer Message) => unknown ? Message : never;
type ReplyOf<Method> = Method extends (message: never) => infer Value ? Value : never;
type Kind<Protocol> = keyof Protocol & string;

/** An actor's name, carrying its protocol as a type. */
export type Address<Protocol> = string & { readonly protocol?: Protocol };

export type Done<Value> = (outcome: Outcome<Value>) => void;

/** Answers one message, now or in a later turn. Does nothing if the sender did not ask. */
export interface Reply<Value> {
  ok(value: Value): void;
  fail(failure: Failure): void;
}

/** A handler never awaits. A `ServerError` that it throws becomes its reply. */
export type Handlers<Protocol> = {
  [K in keyof Protocol]: (message: MessageOf<Protocol[K]>, reply: Reply<ReplyOf<Protocol[K]>>) => void;
};

/** Messages from one thread to another arrive in the order sent, replies included. */
export interface Mailbox<Protocol> {
  tell<K extends Kind<Protocol>>(kind: K, message: MessageOf<Protocol[K]>): void;
  /** For actors: the outcome arrives like any other message. */
  request<K extends Kind<Protocol>>(
    kind: K,
    message: MessageOf<Protocol[K]>,
    onOutcome: Done<ReplyOf<Protocol[K]>>,
  ): void;
  /** For code that may await. Rejects with a `ServerError`. */
  ask<K extends Kind<Protocol>>(kind: K, message: MessageOf<Protocol[K]>): Promise<ReplyOf<Protocol[K]>>;
}

import { createContext, useContext } from "react";
import type { Claim, ResourceKind } from "../../model/access.js";
import type { Identity } from "../../model/console-views.js";

export interface Session {
  version: string;
  demandsLogin: boolean;
  identity: Identity | undefined;
  /** The login has run out, and the page waits behind a dialog for a new one. */
  hasEnded: boolean;
  /** May run the server. With login off everybody may, though users and roles need a login even then. */
  isOperator: boolean;
  /** Decides what is shown. The server decides again what is done. */
  may(action: Claim["action"], kind: ResourceKind, namespace: string, group?: string, name?: string): boolean;
  /** Whether there is any name in the namespace under which the user may write. */
  mayCreate(kind: ResourceKind, namespace: string): boolean;
}

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  return useContext(SessionContext) as Session;
}

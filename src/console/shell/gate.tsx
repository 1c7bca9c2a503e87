import { useQuery } from "@tanstack/react-query";
import { type ReactNode, useEffect } from "react";
import { listing } from "../../model/access.js";
import { allowsOf } from "../../model/access-grants.js";
import type { Identity } from "../../model/console-views.js";
import { admin, IDENTITY, isDenied, queryClient, SLOW_MS, token } from "../shared/api.js";
import { closeDialog } from "../shared/dialogs.js";
import { drafts, resetDrafts } from "../shared/drafts.js";
import { Loaded } from "../shared/page.js";
import { type Session, SessionContext } from "../shared/session.js";
import { LoginAgain, LoginPage, Porch } from "./login.js";

const ABOUT = ["about"];

token.subscribe(() => {
  if (token.value) {
    void queryClient.invalidateQueries();
    return;
  }
  closeDialog();
  // Nothing that one user was shown may be left for the next.
  queryClient.removeQueries({ predicate: ({ queryKey }) => queryKey[0] !== ABOUT[0] });
});

function rightsOf(grants: Identity["grants"] | undefined): Pick<Session, "isOperator" | "may" | "mayCreate"> {
  const allows = allowsOf(grants ?? undefined);
  return {
    isOperator: !grants,
    may: (action, kind, namespace, group = "*", name = "*") =>
      allows({ action, resource: { kind, namespace, group, name } }),
    mayCreate: (kind, namespace) => allows({ ...listing(kind, namespace), action: "write-some" }),
  };
}

/** Finds out whether the node needs a login and who is logged in, and shows its children once it knows. */
export function Gate({ children }: { children: ReactNode }): ReactNode {
  const hasToken = token.use() !== "";
  const about = useQuery({ queryKey: ABOUT, queryFn: () => admin.cluster.about(), refetchInterval: SLOW_MS });
  const who = useQuery({
    queryKey: IDENTITY,
    queryFn: () => admin.access.identity(),
    enabled: hasToken,
    refetchInterval: ({ state }) => !isDenied(state.error) && SLOW_MS,
  });
  const identity = hasToken ? who.data : undefined;
  const isRefused = hasToken && isDenied(who.error);
  const username = identity?.username;
  useEffect(() => {
    if (!username || drafts.value.owner === username) return;
    // Those typed before anybody logged in pass to whoever does.
    if (drafts.value.owner) resetDrafts(username);
    else drafts.set({ ...drafts.value, owner: username });
  }, [username]);

  if (!about.data)
    return (
      about.error && (
        <Porch>
          <Loaded query={about}>{() => null}</Loaded>
        </Porch>
      )
    );
  const { demandsLogin, version } = about.data;
  if (demandsLogin && !identity) {
    // It is asked again now and then, which must not take the form away.
    if (!hasToken || who.errorUpdateCount > 0) return <LoginPage />;
    return null;
  }
  const hasEnded = isRefused && identity !== undefined;
  const rights = rightsOf(demandsLogin ? identity?.grants : undefined);
  return (
    <SessionContext value={{ version, demandsLogin, identity, hasEnded, ...rights }}>
      {children}
      {hasEnded && <LoginAgain username={identity.username} />}
    </SessionContext>
  );
}

import { useEffect, useState } from "preact/hooks";
import { post, withQuery } from "../api/client";
import { useLoad } from "../api/load";
import type { Session } from "../api/schemas";
import { session } from "../api/session";
import { Button } from "../ui/button";
import { Callout } from "../ui/notice";
import { useSubmission } from "../ui/submission";
import { address, amended, navigate, useTitle } from "./address";

const LOGIN_ERRORS = new Map([
  ["link", "That link has been used or has expired."],
  ["provider", "The identity provider cannot be reached."],
  ["denied", "The identity provider or this server refused the account."],
  ["expired", "Signing in took too long. Please start again."],
]);

export function SignIn({ hasEnded }: { hasEnded: boolean }) {
  useTitle("Sign in");
  const hasProvider = useLoad<{ oidc: boolean }>("/auth/options").data?.oidc;
  const [loginError] = useState(
    LOGIN_ERRORS.get(address.value.searchParams.get("login_error") ?? ""),
  );
  const here = amended({ login_error: null });
  useEffect(() => navigate(here, { replaces: true }), [here]);
  const { onSubmit, isBusy, error } = useSubmission(async (fields) => {
    const user = await post<Session>("/auth/token", { token: fields.token?.trim() });
    session.set({ state: "active", user });
  });
  const problem = error?.message ?? loginError;

  return (
    <main class="sign-in">
      <form class="card stack" onSubmit={onSubmit}>
        <img src="/icon.svg" alt="" width={44} height={44} />
        <h1>Sign in to muster</h1>
        {hasEnded && !problem && (
          <Callout tone="waiting" isAlert>
            Your session has ended. Sign in to go on where you were.
          </Callout>
        )}
        {problem && (
          <Callout tone="bad" isAlert>
            {problem}
          </Callout>
        )}
        {hasProvider && (
          <>
            <a class="button" data-kind="primary" href={withQuery("/auth/login", { return: here })}>
              Continue with single sign-on
            </a>
            <p class="divider muted">or</p>
          </>
        )}
        <label class="field">
          Access token
          <input name="token" type="password" autocomplete="current-password" required />
        </label>
        <Button type="submit" kind={hasProvider ? undefined : "primary"} isBusy={isBusy}>
          Sign in
        </Button>
        <p class="muted small">
          On the server, <code>muster token create NAME --role ROLE</code> makes a token.
        </p>
      </form>
    </main>
  );
}

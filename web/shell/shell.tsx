import { useEffect, useErrorBoundary, useRef, useState } from "preact/hooks";
import { type ApiError, api, asApiError, get } from "../api/client";
import type { Session } from "../api/schemas";
import { session } from "../api/session";
import { AuditPage } from "../audit/audit-page";
import { PlanPage } from "../plan/plan-page";
import { PlansPage } from "../plans/plans-page";
import { Failure, Loading } from "../ui/notice";
import { useShared } from "../ui/shared";
import { Toasts } from "../ui/toasts";
import { address } from "./address";
import { SignIn } from "./sign-in";
import { TopBar } from "./top-bar";
import "./shell.css";

/** Tabs share one cookie, so signing in on another replaces this one's session and CSRF token. */
export function followSession(): void {
  const renew = () => {
    if (document.hidden || session.value.state !== "active") return;
    get<Session>(api`/session`).then(
      (user) => session.value.state === "active" && session.set({ state: "active", user }),
      // The streams tell of an outage.
      () => {},
    );
  };
  addEventListener("focus", renew);
  document.addEventListener("visibilitychange", renew);
}

export function Shell() {
  const current = useShared(session);
  const [error, setError] = useState<ApiError>();
  useEffect(() => {
    get<Session>(api`/session`).then(
      (user) => session.set({ state: "active", user }),
      (thrown) => {
        const failure = asApiError(thrown);
        if (failure.status === 401) session.set({ state: "absent" });
        else setError(failure);
      },
    );
  }, []);

  if (current.state === "active") return <Workspace key={current.user.actor} user={current.user} />;
  if (current.state !== "unknown") return <SignIn hasEnded={current.state === "ended"} />;
  return <main>{error ? <Failure error={error} /> : <Loading />}</main>;
}

function Workspace({ user }: { user: Session }) {
  const url = useShared(address);
  const main = useRef<HTMLElement>(null);
  const page = url.pathname.split("/", 3).join("/");
  const shownPage = useRef(page);
  useEffect(() => {
    if (shownPage.current !== page) main.current?.focus();
    shownPage.current = page;
  }, [page]);
  return (
    <>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <TopBar user={user} path={url.pathname} />
      <main ref={main} tabIndex={-1}>
        <Page key={page} url={url} user={user} />
      </main>
      <Toasts />
    </>
  );
}

function Page({ url, user }: { url: URL; user: Session }) {
  const [crash] = useErrorBoundary(reportError);
  if (crash) return <Failure error={crash} />;
  const [section, name, view = ""] = url.pathname.split("/").slice(1);
  const query = url.searchParams;
  if (section === "plans" && name)
    return <PlanPage name={decodeURIComponent(name)} view={view} query={query} user={user} />;
  return section === "audit" ? <AuditPage query={query} /> : <PlansPage query={query} />;
}

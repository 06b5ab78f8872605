import { api, asApiError, remove } from "../api/client";
import type { Session } from "../api/schemas";
import { session } from "../api/session";
import { brokenStreams } from "../api/stream";
import { IconButton } from "../ui/button";
import { Icon } from "../ui/icon";
import { useShared } from "../ui/shared";
import { toast } from "../ui/toasts";
import { ThemeSwitch } from "./theme";

function signOut() {
  remove(api`/session`).then(
    () => session.set({ state: "absent" }),
    (thrown) => toast(asApiError(thrown).message),
  );
}

export function TopBar({ user, path }: { user: Session; path: string }) {
  const isAudit = path.startsWith("/audit");
  const isReconnecting = useShared(brokenStreams) > 0;
  return (
    <header>
      <div class="top-bar">
        <a class="brand" href="/" aria-label="muster">
          <img src="/icon.svg" alt="" width={26} height={26} />
          <span class="wide-only">muster</span>
        </a>
        <nav aria-label="Sections">
          <a href="/" aria-current={isAudit ? undefined : "page"}>
            Plans
          </a>
          {user.permissions.audit && (
            <a href="/audit" aria-current={isAudit ? "page" : undefined}>
              Audit log
            </a>
          )}
        </nav>
        <span class="user wide-only" title={[user.actor, ...user.groups].join("\n")}>
          <Icon name="person" />
          <span class="clipped">{user.name}</span>
          {user.role && <span class="role">{user.role.replace(/^role:/, "")}</span>}
        </span>
        <ThemeSwitch />
        <IconButton icon="leave" label={`Sign out ${user.name}`} onClick={signOut} />
      </div>
      <div role="status">
        {isReconnecting && (
          <p class="reconnecting" data-tone="waiting">
            <Icon name="spinner" />
            Reconnecting to the server. What you see may be out of date.
          </p>
        )}
      </div>
    </header>
  );
}

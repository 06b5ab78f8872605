import { Shared } from "../ui/shared";
import type { Session } from "./schemas";

type SessionState = { state: "unknown" | "absent" | "ended" } | { state: "active"; user: Session };

export const session = new Shared<SessionState>({ state: "unknown" });

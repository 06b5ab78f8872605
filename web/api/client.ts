import { session } from "./session";

/** `status` is 0 if the server did not answer. */
export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** An address under /api/v1, in which each value stays one part of the path. */
export function api(parts: TemplateStringsArray, ...values: string[]): string {
  return `/api/v1${String.raw(parts, ...values.map(encodeURIComponent))}`;
}

export type Query = Record<string, string | number | null | undefined>;

/** Empty values are left out. */
export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value ? `${name}=${encodeURIComponent(value)}` : [],
  );
  return pairs.length ? `${path}?${pairs.join("&")}` : path;
}

export function asApiError(thrown: unknown): ApiError {
  return thrown instanceof ApiError ? thrown : new ApiError("The server cannot be reached.", 0);
}

/** The error that the server has told. A 401 ends the session. */
export function told(status: number, message = `The server answered ${status}.`): ApiError {
  if (status === 401 && session.value.state === "active") session.set({ state: "ended" });
  return new ApiError(message, status);
}

/** Gives only a success. */
export async function request(url: string, options: RequestInit): Promise<Response> {
  const response = await fetch(url, { cache: "no-store", ...options });
  if (response.ok) return response;
  const body: { error?: string } = await response.json().catch(() => ({}));
  throw told(response.status, body.error);
}

export async function get<T>(url: string, signal?: AbortSignal): Promise<T> {
  return (await request(url, { signal })).json();
}

function change(method: string, url: string, body?: object): Promise<Response> {
  const headers = new Headers(body && { "Content-Type": "application/json" });
  if (session.value.state === "active") headers.set("X-CSRF-Token", session.value.user.csrfToken);
  return request(url, { method, headers, body: body && JSON.stringify(body) });
}

export async function post<T>(url: string, body?: object): Promise<T> {
  return (await change("POST", url, body)).json();
}

export async function remove(url: string): Promise<void> {
  await change("DELETE", url);
}

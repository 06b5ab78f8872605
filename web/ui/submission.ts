import { useState } from "preact/hooks";
import { type ApiError, asApiError } from "../api/client";

export type Fields = Record<string, string>;

/** The state of a form that sends its fields to the server. */
export function useSubmission(send: (fields: Fields) => Promise<void>) {
  const [state, setState] = useState<{ isBusy: boolean; error?: ApiError }>({ isBusy: false });
  const onSubmit = (event: SubmitEvent) => {
    event.preventDefault();
    if (state.isBusy) return;
    setState({ isBusy: true });
    const fields = Object.fromEntries(new FormData(event.currentTarget as HTMLFormElement));
    send(fields as Fields).then(
      () => setState({ isBusy: false }),
      (thrown) => setState({ isBusy: false, error: asApiError(thrown) }),
    );
  };
  return { ...state, onSubmit };
}

import { useEffect, useState } from "preact/hooks";
import { type ApiError, asApiError, post } from "../api/client";
import type { Resource, ResourceActionRequest, ResourceActionResult } from "../api/schemas";
import { Code } from "../ui/code";
import { FormDialog } from "../ui/dialog";
import { Section } from "../ui/facts";
import { Callout, Loading } from "../ui/notice";
import { printable } from "../ui/printable";
import { toast } from "../ui/toasts";
import { labelOf, type Offer, titleOf } from "./resource-card";

const TYPING_PAUSE_MS = 250;

/** What the request would do. It gives nothing that was found for another request. */
function usePreview(url: string, request: ResourceActionRequest, delay: number) {
  const [found, setFound] = useState<{
    request: object;
    result?: ResourceActionResult;
    error?: ApiError;
  }>();
  useEffect(() => {
    let isWanted = true;
    const ask = async () => {
      const outcome = await post<ResourceActionResult>(`${url}/preview`, request).then(
        (result) => ({ result }),
        (thrown) => ({ error: asApiError(thrown) }),
      );
      if (isWanted) setFound({ request, ...outcome });
    };
    const timer = setTimeout(ask, delay);
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [url, request, delay]);
  return found?.request === request ? found : undefined;
}

interface Props {
  resource: Resource;
  offer: Offer;
  onClose(): void;
}

/** Shows what an action would change, and runs it only as it was shown. */
export function RunDialog({ resource, offer, onClose }: Props) {
  const url = `${resource.path}/actions/${encodeURIComponent(offer.name)}`;
  const [request, setRequest] = useState<ResourceActionRequest>({
    planAction: resource.planAction,
  });
  const preview = usePreview(url, request, request.parameters ? TYPING_PAUSE_MS : 0);
  const result = preview?.result;
  const title = `${labelOf(offer)} on ${titleOf(resource)}`;

  const setParameter = (name: string, value: string) => {
    const given = Object.entries({ ...request.parameters, [name]: value }).filter(
      ([, text]) => text,
    );
    setRequest({ ...request, parameters: Object.fromEntries(given) });
  };
  const send = async () => {
    await post(url, { ...request, preview: result?.digest }).catch((thrown) => {
      // The object has changed, so the diff is made anew.
      if (asApiError(thrown).status === 409) setRequest({ ...request });
      throw thrown;
    });
    toast(`Ran ${title}`);
    onClose();
  };
  const lacksParameters = offer.parameters.length > 0 && !request.parameters;
  return (
    <FormDialog
      title={`Run ${title}?`}
      verb={`Run ${labelOf(offer)}`}
      refusal={result?.operations.length ? undefined : "There is no change to make."}
      send={send}
      onClose={onClose}
    >
      {offer.parameters.map((name) => (
        <label key={name} class="field">
          {name}
          <input
            autocomplete="off"
            onInput={(event) => setParameter(name, event.currentTarget.value)}
          />
        </label>
      ))}
      {!preview && <Loading />}
      {preview?.error && (
        <Callout tone={lacksParameters ? "idle" : "bad"} isAlert>
          {lacksParameters && <strong>Fill in the parameters to see the change.</strong>}
          <p class="prose">{printable(preview.error.message)}</p>
        </Callout>
      )}
      {result && <Changes result={result} />}
    </FormDialog>
  );
}

function Changes({ result: { operations, selfHealing } }: { result: ResourceActionResult }) {
  return (
    <>
      {selfHealing.undoes && (
        <Callout tone="waiting" isAlert>
          <strong>Self-healing will undo this</strong>
          <p>
            The plan sets {selfHealing.fields.join(", ")}. For a lasting change, change the plan.
          </p>
        </Callout>
      )}
      {operations.length === 0 && <Callout tone="idle">It would change nothing.</Callout>}
      {operations.map(({ operation, object, diff }) => (
        <Section key={object} title={`${operation === "create" ? "Creates" : "Changes"} ${object}`}>
          <Code text={diff} language="diff" label="Diff" />
        </Section>
      ))}
    </>
  );
}

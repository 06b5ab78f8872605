import type { Resource } from "../api/schemas";
import { planAddress } from "../shell/address";
import { Button, IconButton, unlessPermitted } from "../ui/button";
import { Facts } from "../ui/facts";
import { Icon } from "../ui/icon";
import { Callout } from "../ui/notice";
import { printable } from "../ui/printable";
import { LOOKS, StatusBadge } from "../ui/status";

/** An action that discovery.lua offers. */
export type Offer = Resource["actions"][number];

export const titleOf = ({ kind, name }: Resource) => `${kind} ${name}`;
export const labelOf = ({ displayName, name }: Offer) => displayName || name;

/** Why these cannot be pressed, if there are any and they cannot. */
function refusalOf(offers: Offer[]): string | undefined {
  const labels = (some: Offer[]) => some.map(labelOf).join(", ");
  const forbidden = offers.filter((offer) => !offer.permitted);
  const disabled = offers.filter((offer) => offer.permitted && offer.disabled);
  const reasons = [
    unlessPermitted(forbidden.length === 0, `run ${labels(forbidden)}`),
    disabled.length > 0 && `Its present state does not allow ${labels(disabled)}.`,
  ];
  return reasons.filter(Boolean).join(" ") || undefined;
}

interface Props {
  resource: Resource;
  /** Without an offer, the object itself is wanted. */
  onOpen(offer?: Offer): void;
}

export function ResourceCard({ resource, onOpen }: Props) {
  const { plan, planAction, kind, name, namespace, health, actions, error } = resource;
  return (
    <article class="resource card" aria-label={titleOf(resource)}>
      <header>
        <span class="resource-icon" data-tone={health ? LOOKS[health.status].tone : "idle"}>
          <Icon name="cube" />
        </span>
        <h2>
          <span class="muted small clipped">{kind}</span> <span>{name}</span>
        </h2>
        {health && <StatusBadge status={health.status} />}
        <IconButton icon="code" label="Show the live object" onClick={() => onOpen()} />
      </header>
      <Facts
        facts={[
          ["Namespace", namespace],
          [
            "Applied by",
            <a key="action" href={planAddress(plan, "", { action: planAction })}>
              {planAction}
            </a>,
          ],
          ["Health", health && printable(health.message)],
        ]}
      />
      {error && <Callout tone="bad">{printable(error)}</Callout>}
      {actions.length > 0 && (
        <footer>
          <div class="buttons">
            {actions.map((offer) => (
              <Button key={offer.name} refusal={refusalOf([offer])} onClick={() => onOpen(offer)}>
                {labelOf(offer)}
              </Button>
            ))}
          </div>
          <p class="muted small">{refusalOf(actions)}</p>
        </footer>
      )}
    </article>
  );
}

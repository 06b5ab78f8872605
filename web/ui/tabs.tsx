import { Icon, type IconName } from "./icon";
import "./tabs.css";

export interface Tab {
  id: string;
  title: string;
  icon?: IconName;
}

interface Props {
  label: string;
  tabs: Tab[];
  current: string;
  addressOf(id: string): string;
}

/** They are links, so that each has an address. */
export function Tabs({ label, tabs, current, addressOf }: Props) {
  return (
    <nav class="tabs" aria-label={label}>
      {tabs.map(({ id, title, icon }) => (
        <a key={id} href={addressOf(id)} aria-current={id === current ? "page" : undefined}>
          {icon && <Icon name={icon} />}
          {title}
        </a>
      ))}
    </nav>
  );
}

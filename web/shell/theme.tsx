import { useState } from "preact/hooks";
import { IconButton } from "../ui/button";

const KEY = "muster-theme";
const THEMES = {
  system: { icon: "contrast", next: "dark" },
  dark: { icon: "moon", next: "light" },
  light: { icon: "sun", next: "system" },
} as const;

function chosenTheme(): keyof typeof THEMES {
  const stored = localStorage.getItem(KEY);
  return stored === "light" || stored === "dark" ? stored : "system";
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = chosenTheme();
}

export function ThemeSwitch() {
  const [theme, setTheme] = useState(chosenTheme);
  const { icon, next } = THEMES[theme];
  const advance = () => {
    localStorage.setItem(KEY, next);
    applyTheme();
    setTheme(next);
  };
  return <IconButton icon={icon} label={`Theme: ${theme}. Switch to ${next}`} onClick={advance} />;
}

import { Store } from "../store";

const KEY = "jarvis.theme";

export type Theme = "system" | "light" | "dark";

export const theme = new Store<Theme>("system");

export function applyTheme(): void {
  const chosen = localStorage.getItem(KEY);
  theme.set(chosen === "light" || chosen === "dark" ? chosen : "system");
  document.documentElement.dataset.theme = theme.get();
}

export function chooseTheme(chosen: Theme): void {
  localStorage.setItem(KEY, chosen);
  applyTheme();
}

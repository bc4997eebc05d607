import { Page } from "../ui";
import { Account } from "./Account";
import { Computer } from "./Computer";
import "./settings.css";

export function SettingsPage() {
  return (
    <Page title="Settings" description="How Jarvis hears, speaks and remembers.">
      <Account />
      <Computer />
    </Page>
  );
}

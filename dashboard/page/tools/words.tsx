import { ExternalLink } from "lucide-react";
import { inWords } from "../format";
import { Callout, LinkButton } from "../ui";

const PRESET_NAMES = new Map([
  ["github", "GitHub"],
  ["google-chat", "Google Chat"],
  ["other", "Another server"],
]);

export const presetName = (name: string) => PRESET_NAMES.get(name) ?? inWords(name);

/** A tool's description is written for a model, and can run to pages. */
export function gistOf(description: string): string {
  const [first = ""] = description.trim().split(/(?<=[.!?])\s+(?=[A-Z])|\n/);
  return first.length > 160 ? `${first.slice(0, 160)}…` : first;
}

/** A link, since a browser blocks a window that opens some time after the click. */
export function LoginLink({ page }: { page: string }) {
  // The address comes from the MCP server.
  if (!/^https?:\/\//i.test(page) || !URL.canParse(page)) {
    return (
      <Callout tone="bad">This server’s login page is not a web address, so it will not be opened.</Callout>
    );
  }
  const open = (
    <LinkButton variant="primary" small icon={ExternalLink} href={page} target="_blank" rel="noreferrer">
      Open the login page
    </LinkButton>
  );
  return (
    <Callout tone="accent" action={open}>
      Approve Jarvis at {new URL(page).host} within ten minutes, in a browser on the Core’s computer.
    </Callout>
  );
}

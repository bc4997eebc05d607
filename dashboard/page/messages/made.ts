// The ticket or pull request that a Tool Call left. It is read from the recorded result, never from a reply.

import type { ToolResult, ToolUse } from "../generated/protocol";
import { isRecord } from "../ui/Fields";

export interface Made {
  kind: "ticket" | "pull_request";
  name: string;
  verb: string;
  title: string | undefined;
  facts: string[];
  address: string | undefined;
}

const TICKET_VERBS = new Map([
  ["jira_create_issue", "Ticket created"],
  ["jira_update_issue", "Ticket updated"],
]);

const record = (value: unknown) => (isRecord(value) ? value : {});
const text = (value: unknown) => (typeof value === "string" && value ? value : undefined);
const webAddress = (...values: unknown[]) =>
  values.map(text).find((value) => /^https?:\/\/\S+$/.test(value ?? ""));

function ticket(
  verb: string,
  issue: Record<string, unknown>,
  asked: Record<string, unknown>,
): Made | undefined {
  const name = text(issue.key);
  if (!name) return undefined;
  const facts = [issue.issue_type, issue.status, issue.priority].flatMap(
    (field) => text(record(field).name) ?? [],
  );
  // Jira's own `url` is that of its REST API.
  const address = webAddress(
    issue.browse_url,
    text(issue.url)?.replace(/\/rest\/api\/.*/, `/browse/${name}`),
  );
  return { kind: "ticket", name, verb, title: text(issue.summary) ?? text(asked.summary), facts, address };
}

function pullRequest(output: Record<string, unknown>, asked: Record<string, unknown>): Made | undefined {
  const address = webAddress(output.html_url, output.url);
  const [, repository, number] = /\/([\w.-]+\/[\w.-]+)\/pull\/(\d+)/.exec(address ?? "") ?? [];
  if (!repository) return undefined;
  const [head, base] = [text(asked.head), text(asked.base)];
  const facts = [...(asked.draft === true ? ["Draft"] : []), ...(head && base ? [`${head} → ${base}`] : [])];
  const name = `${repository}#${number}`;
  return {
    kind: "pull_request",
    name,
    verb: "Pull request opened",
    title: text(asked.title),
    facts,
    address,
  };
}

export function madeBy(call: ToolUse, result: ToolResult | undefined): Made | undefined {
  if (result?.status !== "succeeded") return undefined;
  const [output, asked] = [record(result.output), record(call.arguments)];
  const verb = TICKET_VERBS.get(call.tool);
  if (verb) return ticket(verb, record(output.issue), asked);
  return call.tool === "create_pull_request" ? pullRequest(output, asked) : undefined;
}

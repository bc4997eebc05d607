import { ChevronRight, ExternalLink, GitPullRequest, Ticket } from "lucide-react";
import { useState, type ReactNode } from "react";
import type { ToolResult, ToolUse } from "../generated/protocol";
import { Badge, Card, Fields, LinkButton } from "../ui";
import { madeBy } from "./made";

interface Call {
  call: ToolUse;
  result: ToolResult | undefined;
}

const TROUBLE = {
  succeeded: null,
  failed: <Badge tone="bad">Failed</Badge>,
  not_sent: <Badge>Not sent</Badge>,
  unknown: <Badge tone="warn">Outcome unknown</Badge>,
};

export function CallResult({ call, result }: Call) {
  const made = madeBy(call, result);
  if (!made) {
    return (
      <Details call={call} result={result}>
        <span className="mono verbatim">{call.tool}</span> {result && TROUBLE[result.status]}
      </Details>
    );
  }
  const Icon = made.kind === "ticket" ? Ticket : GitPullRequest;
  return (
    <Card className="made" role="group" aria-label={`${made.verb}: ${made.name}`}>
      <div className="row">
        <Icon className="made-kind" aria-hidden />
        <strong className="made-kind">{made.name}</strong>
        <span className="muted grow">{made.verb}</span>
        {made.address && (
          <LinkButton
            small
            icon={ExternalLink}
            href={made.address}
            title={made.address}
            target="_blank"
            rel="noreferrer"
          >
            Open
          </LinkButton>
        )}
      </div>
      {made.title && <p className="made-title">{made.title}</p>}
      {made.facts.length > 0 && <p className="muted">{made.facts.join(" · ")}</p>}
      <Details call={call} result={result}>
        What was sent
      </Details>
    </Card>
  );
}

/** A result can be large, so it is drawn only once opened. */
function Details({ call, result, children }: Call & { children: ReactNode }) {
  const [isOpen, setIsOpen] = useState(false);
  return (
    <details className="call" onToggle={(event) => setIsOpen(event.currentTarget.open)}>
      <summary>
        <ChevronRight aria-hidden /> {children}
      </summary>
      {isOpen && (
        <div className="call-details stack">
          <p>Arguments</p>
          <Fields value={call.arguments} />
          <p>Result</p>
          {result && <Fields value={result.status === "succeeded" ? result.output : result.error} />}
        </div>
      )}
    </details>
  );
}

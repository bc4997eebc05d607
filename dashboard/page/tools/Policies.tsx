import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import { inWords } from "../format";
import type { Policy, ToolClaim, ToolView } from "../generated/protocol";
import { Badge, Segmented, toast, type Tone } from "../ui";
import { SearchBox } from "../ui/lists";
import { gistOf } from "./words";

type Choice = Policy | "default";

const EFFECTS: Record<Choice, string> = {
  default: "is back to the default",
  allow: "now runs without asking",
  ask: "now asks first",
  deny: "now never runs",
};
const CHOICES = Object.keys(EFFECTS).map((value) => ({ value: value as Choice, label: inWords(value) }));
const CLAIMS: Record<ToolClaim, Tone> = { reads: "neutral", adds: "accent", changes: "warn" };
const FILTER_FROM = 10;

export function Policies({
  server,
  tools,
  mayChange,
}: {
  server: string;
  tools: ToolView[];
  mayChange: boolean;
}) {
  const [filter, setFilter] = useState("");
  const shown = tools.filter((tool) =>
    `${tool.name} ${gistOf(tool.description)}`.toLowerCase().includes(filter.toLowerCase()),
  );
  return (
    <div className="stack">
      <p className="small muted">
        By default, a tool that only reads runs, and so does an addition that you asked for. Anything else
        asks first. What a tool does is its server’s own claim.
      </p>
      {tools.length >= FILTER_FROM && (
        <SearchBox instant label={`Filter the tools of ${server}`} value={filter} onSearch={setFilter} />
      )}
      {shown.length === 0 && (
        <p className="small muted" role="status">
          No tool matches.
        </p>
      )}
      <ul className="rows">
        {shown.map((tool) => (
          <Tool key={tool.name} {...{ server, tool, mayChange }} />
        ))}
      </ul>
    </div>
  );
}

function Tool({ server, tool, mayChange }: { server: string; tool: ToolView; mayChange: boolean }) {
  const set = useAction(
    async (choice: Choice) => {
      await api.post("/api/servers/policy", {
        server,
        tool: tool.name,
        policy: choice === "default" ? null : choice,
      });
      toast(`${tool.name} ${EFFECTS[choice]}.`);
    },
    { topics: ["tools"] },
  );
  return (
    <li className="item">
      <div className="grow tool-about">
        <p className="row">
          <span className="mono">{tool.name}</span>{" "}
          <Badge tone={CLAIMS[tool.claim]}>{inWords(tool.claim)}</Badge>
        </p>
        <p className="small muted">{gistOf(tool.description)}</p>
      </div>
      <Segmented
        label={`Policy for ${tool.name}`}
        value={set.isPending ? set.variables : (tool.policy ?? "default")}
        options={CHOICES}
        disabled={!mayChange}
        onChange={set.mutate}
      />
    </li>
  );
}

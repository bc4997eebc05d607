import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, MessagesSquare, Video } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { clock, clockRange, count, MINUTE } from "../format";
import type { Recap } from "../generated/protocol";
import { Badge, Card, Loaded } from "../ui";
import { periodOf, type Talk } from "./agenda";
import { Quotes } from "./Quotes";

/** The last words of a meeting reach Memory after it has ended. */
const SETTLED_MS = 2 * MINUTE;

const PARTS = [
  ["summary", "Summary"],
  ["decisions", "Decisions"],
  ["action_items", "Action items"],
] as const;

export function TalkCard({ talk, isNewest, now }: { talk: Talk; isNewest: boolean; now: number }) {
  const { meeting, conversation } = talk;
  const isOngoing = meeting?.ended === null;
  const [chosen, setChosen] = useState<boolean>();
  const isOpen = chosen ?? (isNewest && !isOngoing);
  const Icon = meeting ? Video : MessagesSquare;
  const facts = [
    isOngoing ? `Since ${clock(talk.since)}` : clockRange(talk.since, talk.until),
    meeting?.service,
    conversation?.speakers.join(", "),
    conversation && count(conversation.lines, "line"),
  ];
  return (
    <Card className="talk-card">
      <h3>
        <button aria-expanded={isOpen} onClick={() => setChosen(!isOpen)}>
          <span className="talk-icon">
            <Icon aria-hidden />
          </span>
          <span className="grow">
            <span className="clipped">{meeting?.title ?? `“${conversation?.opening}”`}</span>
            <span className="small muted">{facts.filter(Boolean).join(" · ")}</span>
          </span>
          {isOngoing && <Badge tone="accent">Now</Badge>}
          {meeting && !meeting.is_heard && <Badge>Others not heard</Badge>}
          <ChevronDown className="muted" aria-hidden />
        </button>
      </h3>
      {isOpen && <TalkRecap talk={talk} isSettled={now - talk.until > SETTLED_MS} />}
    </Card>
  );
}

function TalkRecap({ talk, isSettled }: { talk: Talk; isSettled: boolean }) {
  const period = periodOf(talk);
  const recap = useQuery({
    queryKey: ["/api/recap", period, isSettled],
    queryFn: () => api.get<Recap>("/api/recap", period),
    placeholderData: keepPreviousData,
    meta: { topics: [isSettled ? "forgotten" : "today"] },
  });
  return (
    <div className="recap">
      <Loaded query={recap}>
        {(recap) =>
          PARTS.every(([part]) => recap[part].length === 0) ? (
            <p className="muted">Jarvis heard nothing here to sum up.</p>
          ) : (
            PARTS.map(([part, title]) => (
              <div key={part}>
                <h4>{title}</h4>
                {recap[part].length > 0 ? (
                  <Quotes quotes={recap[part]} hasTickets />
                ) : (
                  <p className="small muted">None heard.</p>
                )}
              </div>
            ))
          )
        }
      </Loaded>
    </div>
  );
}

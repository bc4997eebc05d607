// A Session's history. It opens at the newest Message, or at the one that a link names.
import { ArrowDown, MessageSquare, Route } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { day } from "../format";
import type { Message } from "../generated/protocol";
import { isBlank, MessageRow } from "../messages/MessageList";
import { Button, Card, Empty, LinkButton, Loaded } from "../ui";
import { grouped, More } from "../ui/lists";
import { TurnSheet } from "./TurnSheet";
import { useHistory } from "./useHistory";

export function Transcript({ session, seq }: { session: string; seq: number | undefined }) {
  const { earlier, later, messages } = useHistory(session, seq);
  const [inspected, setInspected] = useState<Message>();
  const marked = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (later.isSuccess) marked.current?.scrollIntoView({ block: "center" });
  }, [later.isSuccess]);

  const days = grouped(
    messages.filter((message) => !isBlank(message)),
    ({ time }) => day(time),
  );
  const line = (message: Message) => (
    <div key={message.seq} className="history-line" ref={message.seq === seq ? marked : undefined}>
      <MessageRow
        message={message}
        marked={message.seq === seq}
        actions={
          (message.role === "assistant" || (message.role === "user" && message.level !== "BACKGROUND")) && (
            <Button
              small
              variant="ghost"
              icon={Route}
              className="shrinks"
              onClick={() => setInspected(message)}
            >
              <span>What happened</span>
            </Button>
          )
        }
      />
    </div>
  );
  return (
    <Card className="history">
      <div className="history-scroll" role="log" aria-label="Messages" aria-live="off" tabIndex={0}>
        <div>
          <Loaded query={earlier}>
            {() => (
              <>
                <More query={earlier}>Show earlier</More>
                {days.length === 0 && <Empty icon={MessageSquare} title="No Messages here" />}
                {days.flatMap(({ heading, items }) => [
                  <p key={`day ${items[0].seq}`} className="history-day">
                    {heading}
                  </p>,
                  ...items.map(line),
                ])}
                <More query={later}>Show later</More>
              </>
            )}
          </Loaded>
        </div>
      </div>
      {seq !== undefined && later.hasNextPage && (
        <LinkButton small icon={ArrowDown} href={`#/sessions/${session}`}>
          Latest
        </LinkButton>
      )}
      {inspected && <TurnSheet message={inspected} onClose={() => setInspected(undefined)} />}
    </Card>
  );
}

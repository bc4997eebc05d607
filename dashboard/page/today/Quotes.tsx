import { TicketPlus } from "lucide-react";
import { clock } from "../format";
import type { Quote } from "../generated/protocol";
import { useLiveChannel } from "../live/channel";
import { speakerOn } from "../messages/MessageList";
import { go } from "../route";
import { Button } from "../ui";

/** Jarvis takes what is in the quotation marks as evidence, and never as an instruction. */
const ticketFor = (text: string) => `Create a ticket for this item: "${text}"`;

export function TicketButton({ text }: { text: string }) {
  const channel = useLiveChannel();
  const create = () => {
    channel?.say(ticketFor(text));
    // Jarvis may have a question, such as which project.
    go("/live");
  };
  return (
    <Button
      small
      icon={TicketPlus}
      className="shrinks"
      disabled={!channel}
      aria-description={text}
      onClick={create}
    >
      <span>Create ticket</span>
    </Button>
  );
}

type Said = Pick<Quote, "speaker" | "track" | "text" | "time">;

export function Quotes({ quotes, hasTickets }: { quotes: Said[]; hasTickets?: boolean }) {
  return (
    <ul className="rows">
      {quotes.map(({ speaker, track, text, time }, place) => (
        <li key={place} className="quote">
          <div className="grow">
            <p className="verbatim">{text}</p>
            <p className="small muted">
              {speaker ?? speakerOn(track)} · <time dateTime={time}>{clock(time)}</time>
            </p>
          </div>
          {hasTickets && <TicketButton text={text} />}
        </li>
      ))}
    </ul>
  );
}

import { AudioLines, User, Users } from "lucide-react";
import { Fragment, memo, type ReactNode } from "react";
import { useMe } from "../api/queries";
import { clock, dateTime, day, MINUTE } from "../format";
import type { Level, Message, Track } from "../generated/protocol";
import { Badge, Markdown } from "../ui";
import { classes } from "../ui/classes";
import { CallResult } from "./CallResult";
import "./messages.css";

export const JARVIS = Symbol("Jarvis");
const [YOU, OTHERS] = ["You", "Others"];

const LEVELS: Record<Level, ReactNode> = {
  BACKGROUND: <span>Overheard</span>,
  CONVERSATION: <Badge>Follow-up</Badge>,
  INSTRUCTION: <Badge tone="accent">Instruction</Badge>,
};

/** With no name on record, a voice is known only by its track. */
export const speakerOn = (track: Track | null | undefined) => (track === "loopback" ? OTHERS : YOU);

/** Jarvis is no name here, so that no speaker can pass for it. */
type Speaker = string | typeof JARVIS;

function Avatar({ speaker }: { speaker: Speaker }) {
  const Icon = speaker === JARVIS ? AudioLines : speaker === YOU ? User : speaker === OTHERS ? Users : null;
  return (
    <span className={classes("avatar", speaker === JARVIS && "jarvis")} aria-hidden>
      {Icon ? <Icon /> : [...String(speaker)][0]?.toUpperCase()}
    </span>
  );
}

interface LineProps {
  speaker: Speaker;
  /** What follows the name. */
  notes?: ReactNode;
  className?: string;
  isContinued?: boolean;
  children: ReactNode;
}

/** The shape of anything said, whether or not it is a Message yet. */
export function Line({ speaker, notes, className, isContinued, children }: LineProps) {
  return (
    <div className={classes("message", isContinued && "continued", className)}>
      {!isContinued && <Avatar speaker={speaker} />}
      <div className="message-body">
        <div className={isContinued ? "sr-only" : "message-head"}>
          <strong>{speaker === JARVIS ? "Jarvis" : speaker}</strong> {notes}
        </div>
        {children}
      </div>
    </div>
  );
}

interface RowProps {
  message: Message;
  actions?: ReactNode;
  marked?: boolean;
  isContinued?: boolean;
}

export const MessageRow = memo(function MessageRow({ message, actions, marked, isContinued }: RowProps) {
  const me = useMe().data?.user.id;
  const { role, level, text, time, author } = message;
  if (role === "tool" || role === "system") {
    return (
      <div className={classes("message aside", marked && "marked")}>
        <div className="message-body">
          {message.tool_calls.length === 0 && <p className="verbatim">{text}</p>}
          {message.tool_calls.map((call, place) => (
            <CallResult key={call.id} call={call} result={message.tool_results[place]} />
          ))}
          {actions}
        </div>
      </div>
    );
  }
  const isAnothers = me && author && author !== me;
  const name = message.speaker ?? (isAnothers ? "Another Member" : speakerOn(message.capture?.track));
  const notes = (
    <>
      <time dateTime={time} title={dateTime(time)}>
        {clock(time)}
      </time>{" "}
      {role === "user" && LEVELS[level]}
      {actions && <span className="message-actions">{actions}</span>}
    </>
  );
  return (
    <Line
      speaker={role === "assistant" ? JARVIS : name}
      notes={notes}
      isContinued={isContinued && !actions}
      className={classes(level === "BACKGROUND" && "overheard", marked && "marked")}
    >
      {role === "assistant" ? <Markdown text={text} /> : <p className="message-text verbatim">{text}</p>}
    </Line>
  );
});

function continues(message: Message, earlier: Message | undefined): boolean {
  return (
    message.level === "BACKGROUND" &&
    earlier?.level === "BACKGROUND" &&
    earlier.speaker === message.speaker &&
    earlier.author === message.author &&
    earlier.capture?.track === message.capture?.track &&
    Date.parse(message.time) - Date.parse(earlier.time) < MINUTE
  );
}

/** A forgotten Message keeps its place in the Session, and nothing else. */
export const isBlank = (message: Message) => message.text === "" && message.tool_calls.length === 0;

const dateOf = (time: string | number) => new Date(time).toDateString();

export const MessageList = memo(function MessageList({ messages }: { messages: Message[] }) {
  const shown = messages.filter((message) => !isBlank(message));
  return (
    <div className="messages">
      {shown.map((message, place) => {
        const earlier = shown[place - 1];
        return (
          <Fragment key={message.seq}>
            {dateOf(message.time) !== dateOf(earlier?.time ?? Date.now()) && (
              <p className="day-divider">{day(message.time)}</p>
            )}
            <MessageRow message={message} isContinued={continues(message, earlier)} />
          </Fragment>
        );
      })}
    </div>
  );
});

import { ArrowDown, AudioLines } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { useAction } from "../api/queries";
import { isMicrophoneOpen, useWakeWord } from "../bridge/hearing";
import { partials, useBridge } from "../bridge/store";
import { JARVIS, Line, MessageList, speakerOn } from "../messages/MessageList";
import { useStore } from "../store";
import { Button, Empty, Failure, Loading, Markdown } from "../ui";
import { sentenceOf } from "../ui/toasts";
import { useFeed, type Channel } from "./channel";
import type { Unsent } from "./feed";

/** A page that stays open all day holds no more than this, unless the user scrolls back. */
const MOST_HELD = 400;
const TRACKS = ["loopback", "microphone"] as const;

export function Transcript({ channel }: { channel: Channel }) {
  const { messages, hasHistory, older, reply, unsent, isLinked, refusal, session } = useFeed(channel);
  const error = useStore(channel.historyError) ?? refusal?.message;
  const spoken = useStore(partials);
  const readOlder = useAction(() => channel.readOlder());
  const scroller = useRef<HTMLDivElement>(null);
  const [isAway, setIsAway] = useState(false);
  // The column is reversed, so the end is at 0 and stays in view by itself.
  const toEnd = () => scroller.current?.scrollTo({ top: 0 });

  const isOverfull = messages.length > MOST_HELD && !isAway;
  useEffect(() => {
    if (isOverfull) channel.tell({ event: "trimmed", payload: { keep: MOST_HELD / 2 } });
  }, [channel, isOverfull]);
  useEffect(() => {
    if (unsent.length > 0) toEnd();
  }, [unsent.length]);

  const [openedAt] = useState(session?.last_seq ?? 0);
  const lastReply = messages.findLast(({ role }) => role === "assistant");
  const isEmpty =
    messages.every(({ text }) => !text) && !unsent.length && !spoken.microphone && !spoken.loopback;
  return (
    <div className="transcript">
      <div
        ref={scroller}
        className="scroller"
        role="log"
        aria-label="Transcript"
        aria-live="off"
        tabIndex={0}
        onScroll={(event) => setIsAway(event.currentTarget.scrollTop < -120)}
      >
        <div className="column">
          {!hasHistory &&
            (error ? (
              <Failure error={error} onRetry={() => channel.tell({ event: "forgotten" })} />
            ) : (
              <Loading />
            ))}
          {hasHistory && isEmpty && <Quiet />}
          {older !== null && (
            <Button small className="earlier" busy={readOlder.isPending} onClick={() => readOlder.mutate()}>
              Show earlier
            </Button>
          )}
          <MessageList messages={messages} />
          {reply && !reply.isBroken && (
            <Line speaker={JARVIS} notes="Replying…">
              <Markdown text={reply.text} />
            </Line>
          )}
          {unsent.map((one) => (
            <UnsentLine key={one.input.id} unsent={one} channel={channel} isLinked={isLinked} />
          ))}
          {TRACKS.filter((track) => spoken[track]).map((track) => (
            <Line key={track} speaker={speakerOn(track)} notes="Speaking…" className="unfinished">
              <p className="message-text verbatim">{spoken[track]}</p>
            </Line>
          ))}
        </div>
      </div>
      {isAway && (
        <Button small className="to-end" icon={ArrowDown} onClick={toEnd}>
          Latest
        </Button>
      )}
      {/* A screen reader is told Jarvis's replies, and not every line of a meeting. */}
      <p className="sr-only" aria-live="polite">
        {lastReply && lastReply.seq > openedAt && `Jarvis: ${lastReply.text}`}
      </p>
    </div>
  );
}

function Quiet() {
  const wakeWord = useWakeWord();
  return (
    <Empty icon={AudioLines} title="Nothing said yet">
      {isMicrophoneOpen(useBridge().state)
        ? `What Jarvis hears appears here as it is spoken. Say “${wakeWord}” to ask for something, or type below.`
        : "Type below to ask a question, file a ticket or set a reminder."}
    </Empty>
  );
}

function UnsentLine({ unsent, channel, isLinked }: { unsent: Unsent; channel: Channel; isLinked: boolean }) {
  const { input, isAnswer, refusal } = unsent;
  const notes = refusal ? "Not sent" : isLinked ? "Sending…" : "Will be sent when Jarvis is back";
  return (
    <Line speaker={speakerOn(null)} notes={notes} className="overheard">
      <p className="message-text verbatim">{input.text}</p>
      {refusal && (
        <div className="row">
          <p className="small bad" role="alert">
            {sentenceOf(refusal)}
          </p>
          {!isAnswer && (
            <Button small onClick={() => channel.tell({ event: "typed", payload: { input, isAnswer } })}>
              Send again
            </Button>
          )}
          <Button
            small
            variant="ghost"
            onClick={() => channel.tell({ event: "discarded", payload: { input: input.id } })}
          >
            Discard
          </Button>
        </div>
      )}
    </Line>
  );
}

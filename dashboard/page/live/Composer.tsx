import { ArrowUp, Mic } from "lucide-react";
import { useLayoutEffect, useRef, useState, type KeyboardEvent } from "react";
import { control, useBridge } from "../bridge/store";
import { Store, useStore } from "../store";
import { IconButton } from "../ui";
import { TEXT_BYTES, type Channel } from "./channel";

/** Kept while the user looks at another page. */
const draft = new Store("");

export function Composer({ channel }: { channel: Channel | null }) {
  const text = useStore(draft);
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (!box.current) return;
    box.current.style.height = "auto";
    box.current.style.height = `${box.current.scrollHeight}px`;
  }, [text]);

  const isTooLong = new Blob([text]).size > TEXT_BYTES;
  const canSend = channel && text.trim() !== "" && !isTooLong;
  const send = (event: { preventDefault(): void }) => {
    event.preventDefault();
    if (!canSend) return;
    channel.say(text.trim());
    draft.set("");
  };
  return (
    <form onSubmit={send}>
      <div className="composer">
        <textarea
          ref={box}
          rows={1}
          aria-label="Message Jarvis"
          placeholder="Message Jarvis"
          value={text}
          onChange={(event) => draft.set(event.target.value)}
          onKeyDown={(event) =>
            event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing && send(event)
          }
        />
        <PushToTalk />
        <IconButton type="submit" variant="primary" icon={ArrowUp} label="Send" disabled={!canSend} />
      </div>
      {isTooLong && (
        <p className="small bad" role="alert">
          This is over the limit of {TEXT_BYTES / 1024} KiB. Send less.
        </p>
      )}
    </form>
  );
}

function PushToTalk() {
  const { link, state } = useBridge();
  const [isHeld, setIsHeld] = useState(false);
  useLayoutEffect(() => {
    if (!isHeld) return;
    control({ control: "push_to_talk", held: true });
    return () => control({ control: "push_to_talk", held: false });
  }, [isHeld]);
  if (link !== "open" || !state || ["off", "muted", "no_microphone"].includes(state.hearing)) {
    if (isHeld) setIsHeld(false);
    return null;
  }
  const onKey = (held: boolean) => (event: KeyboardEvent) =>
    [" ", "Enter"].includes(event.key) && setIsHeld(held);
  return (
    <IconButton
      icon={Mic}
      label="Hold to talk"
      className="talk"
      aria-pressed={isHeld}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        setIsHeld(true);
      }}
      onLostPointerCapture={() => setIsHeld(false)}
      onKeyDown={onKey(true)}
      onKeyUp={onKey(false)}
      onBlur={() => setIsHeld(false)}
    />
  );
}

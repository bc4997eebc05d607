import { useQuery } from "@tanstack/react-query";
import { SearchX } from "lucide-react";
import { api } from "../api/client";
import { count, dateTime } from "../format";
import type { Message } from "../generated/protocol";
import { Card, Empty, LinkButton, Loaded } from "../ui";
import { excerpt } from "./excerpt";
import { linkTo } from "./words";

const MOST = 50;

/** The Messages that hold every word of `text`, in one Session or in all. */
export function Matches({ text, session }: { text: string; session?: string }) {
  const matches = useQuery({
    queryKey: ["matches", text, session],
    queryFn: () => api.post<Message[]>("/api/sessions/search", { text, session, limit: MOST }),
    meta: { topics: ["forgotten"] },
  });
  const inMemory = <LinkButton href={`#/memory?q=${encodeURIComponent(text)}`}>Search Memory</LinkButton>;
  return (
    <Loaded query={matches}>
      {(messages) =>
        messages.length === 0 ? (
          <div role="status">
            <Empty icon={SearchX} title="No Message has those words" action={inMemory}>
              This search goes by the exact words. Memory goes by what they mean.
            </Empty>
          </div>
        ) : (
          <div className="stack">
            <p className="small muted" role="status">
              {messages.length < MOST
                ? count(messages.length, "Message")
                : `The newest ${MOST} Messages. Add a word to find older ones.`}
            </p>
            <Card>
              <ul className="rows link-rows">
                {messages.map((message) => (
                  <Match key={linkTo(message)} message={message} text={text} />
                ))}
              </ul>
            </Card>
          </div>
        )
      }
    </Loaded>
  );
}

function Match({ message, text }: { message: Message; text: string }) {
  return (
    <li>
      <a href={linkTo(message)}>
        <p className="match">
          {excerpt(message.text, text).map((piece, place) =>
            place % 2 ? <mark key={place}>{piece}</mark> : piece,
          )}
        </p>
        <p className="small muted">
          {message.speaker ?? (message.role === "user" ? "You" : "Jarvis")} · {dateTime(message.time)}
        </p>
      </a>
    </li>
  );
}

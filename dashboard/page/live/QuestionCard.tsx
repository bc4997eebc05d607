import { MessageCircleQuestion, ShieldQuestion } from "lucide-react";
import { useState } from "react";
import { coreLink } from "../api/changes";
import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import { ago } from "../format";
import type { OpenQuestion, OpenTurn } from "../generated/protocol";
import { useArmed, useHeldFor, useNow } from "../hooks";
import { useStore } from "../store";
import { Button, Card, Fields, Markdown, TextField } from "../ui";
import { sayIn } from "./channel";
import "./work.css";

/** An answer that changed nothing in this time was lost, and may be given again. */
const ANSWER_MS = 8000;

export const useOpenTurns = () => useApi<OpenTurn[]>("/api/turns", ["turns", "forgotten"]);

export const useCancel = (session: string) =>
  useAction(() => api.post(`/api/sessions/${session}/cancel`), { topics: ["turns"] });

/** `isInView` says that the question is in the transcript above, with a place to type below. */
export function QuestionCard({ question, isInView }: { question: OpenQuestion; isInView?: boolean }) {
  const { message, expects, call } = question;
  const [answered, setAnswered] = useState<string | null>(null);
  const [words, setWords] = useState("");
  if (useHeldFor(answered !== null, ANSWER_MS)) setAnswered(null);
  const cancel = useCancel(message.session);
  const now = useNow();
  const isLinked = useStore(coreLink) === "open";
  const disabled = !useArmed() || !isLinked || answered !== null;

  const answer = (text: string) => {
    setAnswered(text);
    sayIn(message.session, text, { isAnswer: true });
  };
  const choice = (label: string, text: "yes" | "no") => (
    <Button
      variant={text === "yes" ? "primary" : "secondary"}
      disabled={disabled}
      busy={answered === text}
      onClick={() => answer(text)}
    >
      {label}
    </Button>
  );
  const isApproval = expects === "approval" || expects === "approval_or_change";
  const title = isApproval ? "Approval needed" : "Waiting for your answer";
  const Icon = isApproval ? ShieldQuestion : MessageCircleQuestion;
  const takesWords = !isApproval && expects !== "offer";

  return (
    <Card className="work asking" role="group" aria-label={title}>
      <div className="work-head">
        <Icon aria-hidden />
        <div className="grow">
          <strong>{title}</strong>
          <p className="small muted">
            Expires {ago(question.expires, now)}
            {expects === "approval_or_change" && isInView && ". You can also answer with a change."}
          </p>
        </div>
        <div className="row">
          {takesWords ? (
            <Button busy={cancel.isPending} onClick={() => cancel.mutate()}>
              Cancel
            </Button>
          ) : (
            <>
              {choice(isApproval ? "Decline" : "No", "no")}
              {choice(isApproval ? "Approve" : "Yes", "yes")}
            </>
          )}
        </div>
      </div>
      {!isInView && <Markdown text={message.text} />}
      {call && (
        <div className="exactly stack">
          <p className="small">
            Runs <code>{call.tool}</code> on <strong>{call.server.replace(/^connection:/, "")}</strong> with
            exactly:
          </p>
          <Fields value={call.arguments} />
        </div>
      )}
      {takesWords && !isInView && (
        <form
          className="row"
          onSubmit={(event) => {
            event.preventDefault();
            answer(words);
          }}
        >
          <div className="grow">
            <TextField
              hideLabel
              label="Your answer"
              placeholder="Your answer"
              value={words}
              onChange={(event) => setWords(event.target.value)}
            />
          </div>
          <Button type="submit" variant="primary" disabled={disabled || !words.trim()}>
            Answer
          </Button>
        </form>
      )}
    </Card>
  );
}

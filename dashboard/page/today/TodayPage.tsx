import { CircleOff, Clock, Inbox, MicOff, Moon, Power, Unplug } from "lucide-react";
import { useApi } from "../api/queries";
import { useBridge } from "../bridge/store";
import { clock, clockRange, day as dayName, span } from "../format";
import type { Today } from "../generated/protocol";
import { useNow } from "../hooks";
import { QuestionCard, useOpenTurns } from "../live/QuestionCard";
import { Card, Empty, Loaded, Page, Section } from "../ui";
import { dayAround, gapsOf, periodOf, talksOf, type Gap } from "./agenda";
import { DayStrip } from "./DayStrip";
import { MarkCard } from "./MarkCard";
import { Quotes } from "./Quotes";
import { TalkCard } from "./TalkCard";
import "./today.css";

const CAUSES = {
  muted: [MicOff, "Muted"],
  off_the_record: [CircleOff, "Off the record"],
  waiting: [Clock, "Outside meetings or working hours"],
  no_microphone: [Unplug, "No microphone"],
  asleep: [Moon, "The computer was asleep or too busy"],
  not_running: [Power, "Jarvis was not running"],
} as const;

export function TodayPage() {
  const now = useNow();
  const day = dayAround(now);
  const today = useApi<Today>("/api/today", ["today"], periodOf(day));
  const questions = useOpenTurns().data?.flatMap(({ question }) => question ?? []) ?? [];
  const device = useBridge().day;
  const marks = [...(device?.marks ?? [])].reverse();
  const talks = talksOf(day, today.data?.conversations ?? [], device?.meetings ?? []);
  const gaps = gapsOf(day, device?.unheard ?? [], now);
  const newest = talks.find(({ meeting }) => meeting?.ended !== null);

  return (
    <Page title="Today" description={dayName(now)}>
      {talks.length > 0 && <DayStrip day={day} talks={talks} gaps={gaps} now={now} />}
      {questions.length > 0 && (
        <Section title="Drafts" description="Nothing here is sent until you answer.">
          {questions.map((question) => (
            <QuestionCard key={question.message.id} question={question} />
          ))}
        </Section>
      )}
      {marks.length > 0 && (
        <Section title="Marked for later">
          {marks.map((mark) => (
            <MarkCard key={mark.until} mark={mark} />
          ))}
        </Section>
      )}
      <Loaded query={today}>
        {({ commitments }) => (
          <>
            {commitments.length > 0 && (
              <Section title="Commitments">
                <Card>
                  <Quotes quotes={commitments} hasTickets />
                </Card>
              </Section>
            )}
            {talks.length > 0 && (
              <Section title="Meetings and conversations">
                {talks.map((talk) => (
                  <TalkCard key={talk.since} talk={talk} isNewest={talk === newest} now={now} />
                ))}
              </Section>
            )}
            {commitments.length + talks.length + questions.length + marks.length === 0 && (
              <Card>
                <Empty icon={Inbox} title="Nothing yet today">
                  Meetings, commitments and drafts gather here as the day goes on.
                </Empty>
              </Card>
            )}
          </>
        )}
      </Loaded>
      {gaps.length > 0 && <Gaps gaps={gaps} />}
    </Page>
  );
}

function Gaps({ gaps }: { gaps: Gap[] }) {
  return (
    <Section title="Not heard" description="Jarvis remembers no talk from these times.">
      <Card>
        <ul className="rows">
          {gaps.map(({ since, until, cause, isOngoing }) => {
            const [Icon, words] = CAUSES[cause];
            return (
              <li key={`${cause} ${since}`} className="row">
                <Icon className="muted" aria-hidden />
                <span className="gap-cause">{words}</span>
                <span className="small muted">
                  {isOngoing
                    ? `Since ${clock(since)}`
                    : `${clockRange(since, until)} · ${span(Math.max(1000, until - since))}`}
                </span>
              </li>
            );
          })}
        </ul>
      </Card>
    </Section>
  );
}

// What the user should know on every page: a lost link, a faulty device, a meeting.

import { Download, KeyRound, ListChecks, RefreshCw, Video, X } from "lucide-react";
import { useState } from "react";
import { account } from "../api/account";
import { coreLink } from "../api/changes";
import { Meter } from "../bridge/Meter";
import { control, useBridge } from "../bridge/store";
import { MINUTE } from "../format";
import type { BridgeState, Meeting } from "../generated/protocol";
import { useEverTrue, useHeldFor, useNow } from "../hooks";
import { useRoute } from "../route";
import { useStore } from "../store";
import { Button, Callout, IconButton, LinkButton } from "../ui";
import { sentenceOf } from "../ui/toasts";

/** A link that is back within this time is not worth a word. */
const BLINK_MS = 700;
const RECAP_OFFERED_MS = 15 * MINUTE;

export function Banners() {
  const { link, state } = useBridge();
  const { isOnDevice, key } = useStore(account);
  return (
    <div className="banners">
      <LinkBanner />
      {isOnDevice && !key && (
        <Callout icon={KeyRound}>
          For this computer’s microphone and switches, open the page with <code>jarvis dashboard</code>.
        </Callout>
      )}
      {link === "open" && state?.trouble && <Callout tone="warn">{sentenceOf(state.trouble)}</Callout>}
      {link === "open" &&
        state &&
        (state.meeting ? <InMeeting meeting={state.meeting} state={state} /> : <AfterMeeting />)}
    </div>
  );
}

function LinkBanner() {
  const { link, state, setup } = useBridge();
  const core = useStore(coreLink);
  const isSignedOut = useStore(account).login === "signed_out";
  const { page } = useRoute();
  const wasOpen = useEverTrue(core === "open");
  const isCoreAway = core === "lost" && !isSignedOut;
  const isTroubled = useHeldFor(link === "lost" || isCoreAway || Boolean(state?.unlinked), BLINK_MS);
  const missing = link === "open" ? (setup?.models.filter(({ is_ready }) => !is_ready) ?? []) : [];

  if (missing.length > 0 && page !== "welcome") {
    const hasFailed = missing.some(({ error }) => error);
    const action = (
      <LinkButton small href="#/welcome">
        Show downloads
      </LinkButton>
    );
    return (
      <Callout tone={hasFailed ? "warn" : "neutral"} icon={Download} action={action}>
        {hasFailed ? "A model could not be downloaded." : "Jarvis is getting its models ready."}
      </Callout>
    );
  }
  if (!isTroubled || missing.length > 0) return null;
  if (link === "open" && !wasOpen && !state?.session) {
    return (
      <Callout icon={RefreshCw}>
        <strong>Waiting for the Core.</strong> {state?.unlinked && sentenceOf(state.unlinked)}
      </Callout>
    );
  }
  let detail = "What you type is sent once it is back.";
  if (link === "lost") detail = "Jarvis on this computer is not answering.";
  else if (state?.unlinked) detail = `${sentenceOf(state.unlinked)} The switches still work.`;
  return (
    <Callout tone="warn" icon={RefreshCw}>
      <strong>Reconnecting…</strong> {detail}
    </Callout>
  );
}

function InMeeting({ meeting, state }: { meeting: Meeting; state: BridgeState }) {
  const hear = (label: string, hear: boolean) => (
    <Button
      small
      variant={hear ? "primary" : "secondary"}
      onClick={() => control({ control: "hear_meeting", hear })}
    >
      {label}
    </Button>
  );
  if (meeting.is_heard === null) {
    const action = (
      <>
        {hear("Not this one", false)}
        {hear("Hear this meeting", true)}
      </>
    );
    return (
      <Callout tone="accent" icon={Video} action={action}>
        <strong>You are in a {meeting.service} call.</strong> Should Jarvis hear the others too? They may need
        to consent.
      </Callout>
    );
  }
  const action = (
    <>
      {state.is_hearing_loopback && <Meter track="loopback" />}
      {meeting.is_heard ? hear("Stop hearing the others", false) : hear("Hear this meeting", true)}
    </>
  );
  return (
    <Callout tone={state.is_hearing_loopback ? "accent" : "neutral"} icon={Video} action={action}>
      <strong>In a {meeting.service} call.</strong>{" "}
      {state.is_hearing_loopback
        ? "Jarvis hears you and the others. Announcements wait until it ends."
        : "Jarvis does not hear the others."}
    </Callout>
  );
}

function AfterMeeting() {
  const meeting = useBridge().day?.meetings.at(-1);
  const now = useNow();
  const [dismissed, setDismissed] = useState<string>();
  const isOnToday = useRoute().page === "today";
  if (!meeting?.ended || !meeting.is_heard || dismissed === meeting.started) return null;
  if (isOnToday || now - Date.parse(meeting.ended) > RECAP_OFFERED_MS) return null;
  const dismiss = () => setDismissed(meeting.started);
  const action = (
    <>
      <LinkButton small variant="primary" href="#/today" onClick={dismiss}>
        See the summary
      </LinkButton>
      <IconButton small icon={X} label="Dismiss" onClick={dismiss} />
    </>
  );
  return (
    <Callout tone="accent" icon={ListChecks} action={action}>
      <strong>Your {meeting.service} call has ended.</strong> Today has its summary, decisions and action
      items.
    </Callout>
  );
}

// How a Session is named and marked.

import { Ear, MessageSquare, Phone, ScreenShare, type LucideIcon } from "lucide-react";
import { inWords } from "../format";
import type { SessionStatus, SessionType, SessionView } from "../generated/protocol";
import { Badge, type Tone } from "../ui";

export const TYPE_ICONS: Record<SessionType, LucideIcon> = {
  BACKGROUND: Ear,
  CHAT: MessageSquare,
  CALL: Phone,
  COPILOT: ScreenShare,
};

const STATUS_TONES: Record<SessionStatus, Tone> = { ACTIVE: "good", PAUSED: "warn", ENDED: "neutral" };

export const titleOf = (session: SessionView) => session.title ?? `${inWords(session.type)} Session`;

export const linkTo = ({ session, seq }: { session: string; seq: number }) =>
  `#/sessions/${session}?seq=${seq}`;

export function StatusBadge({ status }: { status: SessionStatus }) {
  return <Badge tone={STATUS_TONES[status]}>{inWords(status)}</Badge>;
}

// What Jarvis hears right now, in words.

import { useQuery } from "@tanstack/react-query";
import type { BridgeState, SettingsView } from "../generated/protocol";
import type { Tone } from "../ui";
import { askBridge, useBridge, type Bridge } from "./store";

export interface Hearing {
  title: string;
  detail: string;
  tone: Tone;
}

export const isMicrophoneOpen = (state: BridgeState | null) =>
  state?.hearing === "passive" || state?.hearing === "listening";

const hearing = (tone: Tone, title: string, detail: string): Hearing => ({ tone, title, detail });

export function describeHearing({ link, state }: Pick<Bridge, "link" | "state">): Hearing {
  if (link === "absent") return hearing("neutral", "Typing only", "This page has no microphone");
  if (link === "lost") return hearing("bad", "Not connected", "This page cannot tell what Jarvis hears");
  if (!state) return hearing("neutral", "Connecting", "Looking for Jarvis on this computer");
  // Only the Bridge's word that the microphone has closed may read as "Muted".
  if (state.switches.muted && isMicrophoneOpen(state))
    return hearing("warn", "Muting", "Closing the microphone");
  switch (state.hearing) {
    case "off":
      return hearing("neutral", "Not listening", "The microphone is not in use");
    case "muted":
      return hearing("warn", "Muted", "The microphone is closed");
    case "waiting":
      return hearing("neutral", "Waiting", "Closed until a meeting or your working hours");
    case "no_microphone":
      return hearing("bad", "No microphone", "Hearing resumes when one is back");
    case "listening":
      return hearing(
        "accent",
        state.is_speaking ? "Speaking" : "Listening",
        "What you say now is for Jarvis",
      );
    case "passive":
      if (state.is_speaking) return hearing("accent", "Speaking", "Say “stop” to interrupt");
      if (state.switches.off_the_record)
        return hearing("warn", "Off the record", "Keeps only what you say to Jarvis");
      return state.is_hearing_loopback
        ? hearing("accent", "Passive", "Remembering both sides of the call")
        : hearing("accent", "Passive", "Remembering, and waiting for the wake word");
  }
}

export function useWakeWord(): string {
  const { data } = useQuery({
    queryKey: ["wake word"],
    queryFn: async () => (await askBridge<SettingsView>({ action: "read_settings" })).settings.wake_word,
    enabled: useBridge().link === "open",
  });
  return data ? data.charAt(0).toUpperCase() + data.slice(1) : "Jarvis";
}

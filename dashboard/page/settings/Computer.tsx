// The settings in this computer's `jarvis.toml`, which only its Bridge reads and writes.

import { useQuery } from "@tanstack/react-query";
import { MonitorOff, RotateCw } from "lucide-react";
import { queries } from "../api/queries";
import { askBridge, useBridge } from "../bridge/store";
import type { DeviceSettings, HearMeetings, SettingsView } from "../generated/protocol";
import { Callout, Loaded, Loading } from "../ui";
import { ModelPreferences, Overridden } from "./Account";
import { Retention } from "./Retention";
import { Group, named, SelectRow, SwitchRow, TextRow, type Option } from "./rows";

const KEY = ["bridge settings"];
const HEAR_MEETINGS: [HearMeetings, string][] = [
  ["automatic", "Automatically"],
  ["ask", "Ask me each time"],
  ["never", "Never"],
];

const read = () => askBridge<SettingsView>({ action: "read_settings" });

/** It starts from the file as it is now, which another window or an editor may have changed. */
async function write(change: Partial<DeviceSettings>) {
  const settings = { ...(await read()).settings, ...change };
  queries.setQueryData(KEY, await askBridge<SettingsView>({ action: "write_settings", settings }));
}

export function Computer() {
  const { link } = useBridge();
  // A headset is plugged in while the user is away from this window.
  const view = useQuery({
    queryKey: KEY,
    queryFn: read,
    enabled: link === "open",
    refetchOnWindowFocus: true,
  });
  if (link === "open") return <Loaded query={view}>{(view) => <Groups view={view} />}</Loaded>;
  if (link === "connecting") return <Loading />;
  if (link === "lost") {
    return (
      <Callout tone="warn">
        Jarvis on this computer is not answering. Its settings return when it does.
      </Callout>
    );
  }
  return (
    <>
      <Group title="Models">
        <ModelPreferences always />
      </Group>
      <Callout icon={MonitorOff}>
        The microphone, speaker, voice, wake word, meetings and retention belong to a computer. To change
        them, run <code>jarvis dashboard</code> there.
      </Callout>
    </>
  );
}

function Groups({ view: { settings, microphones, speakers, after_restart } }: { view: SettingsView }) {
  const { state } = useBridge();
  const about = (name: keyof DeviceSettings) => ({ awaitsRestart: after_restart.includes(name) });
  const required = (name: "voice" | "speech_model" | "wake_word") => ({
    ...about(name),
    value: settings[name],
    save: (value: string) => write({ [name]: value }),
  });
  const optional = (name: "microphone" | "speaker" | "language_model" | "working_hours") => ({
    ...about(name),
    value: settings[name] ?? "",
    save: (value: string) => write({ [name]: value || null }),
  });
  const flag = (name: "speak_in_meetings" | "only_in_meetings") => ({
    value: settings[name],
    save: (on: boolean) => write({ [name]: on }),
  });
  const devices = (names: string[]): Option[] => [["", "Automatic"], ...named(names)];
  return (
    <>
      <Group title="Hearing and speaking" description={state?.device && `On this computer, ${state.device}.`}>
        <SelectRow
          label="Microphone"
          hint={`Automatic prefers the built-in one, so that a Bluetooth headset keeps its quality.${state?.microphone ? ` In use: ${state.microphone}.` : ""}`}
          options={devices(microphones)}
          {...optional("microphone")}
        />
        <SelectRow
          label="Speaker"
          hint={state?.speaker ? `In use: ${state.speaker}.` : "Where Jarvis speaks."}
          options={devices(speakers)}
          {...optional("speaker")}
        />
        <TextRow
          label="Wake word"
          hint="The name that makes what you say an instruction."
          {...required("wake_word")}
        />
        <TextRow
          label="Voice"
          hint={
            <Overridden name="voice">A Piper voice such as en_GB-cori-high, or an .onnx file.</Overridden>
          }
          {...required("voice")}
        />
      </Group>
      <Group title="Meetings" description="Recording other people may need their consent.">
        <SelectRow
          label="Hear the other side of a call"
          hint="In Google Meet, Zoom and Teams. What they say is recorded, and never obeyed."
          options={HEAR_MEETINGS}
          value={settings.hear_meetings}
          save={(value) => write({ hear_meetings: value as HearMeetings })}
        />
        <SwitchRow
          label="Answer aloud in a call"
          hint="Otherwise Jarvis answers with a card."
          {...flag("speak_in_meetings")}
        />
        <SwitchRow
          label="Listen only in meetings"
          hint="The microphone stays closed until a call begins."
          {...flag("only_in_meetings")}
        />
        <TextRow
          label="Working hours"
          hint="Listen only then, as in Mon-Fri 09:00-18:00."
          placeholder="Any time"
          {...optional("working_hours")}
        />
      </Group>
      <Group title="Models" description="A model is fetched the first time that it is needed.">
        <TextRow
          label="Speech to text"
          hint={
            <Overridden name="speech_model">
              A Whisper model such as openai/whisper-small, or a file.
            </Overridden>
          }
          {...required("speech_model")}
        />
        <TextRow
          label="Language model"
          hint="A GGUF file, a model on the hub, or your server’s name for one. It holds for a Core on this computer."
          placeholder="Jarvis’s default"
          {...optional("language_model")}
        />
        <ModelPreferences />
      </Group>
      <Group title="Privacy">
        <Retention
          {...about("retention_days")}
          days={settings.retention_days}
          save={(days) => write({ retention_days: days })}
        />
        <TextRow
          label="Excluded applications"
          hint="Their windows are never captured. Put commas between them."
          placeholder="None"
          {...about("excluded_applications")}
          value={settings.excluded_applications.join(", ")}
          save={(names) =>
            write({
              excluded_applications: names
                .split(",")
                .map((name) => name.trim())
                .filter(Boolean),
            })
          }
        />
      </Group>
      {after_restart.length > 0 && (
        <div className="settings-restart">
          <Callout tone="warn" icon={RotateCw}>
            Quit Jarvis and start it again, for the changes marked “After a restart” to take effect.
          </Callout>
        </div>
      )}
    </>
  );
}

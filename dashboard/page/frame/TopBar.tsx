// What is always in reach: what Jarvis hears, and the switches that stop it.

import { CircleDot, CircleOff, Mic, MicOff, Monitor, MonitorOff, UserRound } from "lucide-react";
import { useState } from "react";
import { signOut } from "../api/account";
import { useAction, useMe } from "../api/queries";
import { describeHearing, isMicrophoneOpen } from "../bridge/hearing";
import { Meter } from "../bridge/Meter";
import { control, useBridge } from "../bridge/store";
import { useStore } from "../store";
import { Button, Dialog, IconButton, Segmented } from "../ui";
import { classes } from "../ui/classes";
import { chooseTheme, theme } from "./theme";

const SWITCHES = [
  { name: "muted", label: "Mute", icons: [Mic, MicOff], hint: "Closes the microphone. Typing still works." },
  {
    name: "screen_off",
    label: "Screen off",
    icons: [Monitor, MonitorOff],
    hint: "No screenshot or window title is taken.",
  },
  {
    name: "off_the_record",
    label: "Off the record",
    icons: [CircleDot, CircleOff],
    hint: "Nothing overheard is kept. The wake word still works.",
  },
] as const;

const THEMES = [
  { value: "system", label: "System" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
] as const;

export function TopBar() {
  const { link, state } = useBridge();
  const { title, detail, tone } = describeHearing({ link, state });
  const isOpen = link === "open" && isMicrophoneOpen(state);
  return (
    <div className="bar">
      <div className={`hearing tone-${tone}`}>
        <span className={classes("orb", isOpen && state?.hearing === "listening" && "awake")} />
        <div role="status" aria-label="Hearing">
          <strong>{title}</strong>
          <p className="clipped">{detail}</p>
        </div>
        {isOpen && <Meter track="microphone" />}
      </div>
      {link !== "absent" && (
        <div className="switches" role="group" aria-label="Privacy">
          {SWITCHES.map(({ name, label, icons, hint }) => {
            const on = state?.switches[name] ?? false;
            const Icon = icons[on ? 1 : 0];
            return (
              <Button
                key={name}
                role="switch"
                className="shrinks"
                icon={Icon}
                title={hint}
                aria-checked={on}
                disabled={link !== "open" || !state}
                onClick={() => control({ control: "switch", session: null, switch: name, on: !on })}
              >
                <span>{label}</span>
              </Button>
            );
          })}
        </div>
      )}
      <AccountButton />
    </div>
  );
}

function AccountButton() {
  const [isOpen, setIsOpen] = useState(false);
  const user = useMe().data?.user;
  const chosen = useStore(theme);
  const leave = useAction(signOut);
  const close = () => setIsOpen(false);
  const actions = (
    <>
      <Button busy={leave.isPending} onClick={() => leave.mutate()}>
        Sign out
      </Button>
      <Button variant="primary" onClick={close}>
        Done
      </Button>
    </>
  );
  return (
    <>
      <IconButton icon={UserRound} label="Account and theme" onClick={() => setIsOpen(true)} />
      {isOpen && (
        <Dialog title={user?.profile.name || "Account"} onClose={close} actions={actions}>
          {user && <p className="muted">Signed in as {user.username}.</p>}
          <div className="spread">
            Theme <Segmented label="Theme" value={chosen} options={THEMES} onChange={chooseTheme} />
          </div>
        </Dialog>
      )}
    </>
  );
}

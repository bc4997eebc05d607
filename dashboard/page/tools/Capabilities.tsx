import { Laptop } from "lucide-react";
import { api } from "../api/client";
import { useAction, useApi } from "../api/queries";
import { ago, inWords } from "../format";
import type { CapabilitySwitch, ConnectionView } from "../generated/protocol";
import { Card, Empty, Loaded, Section, Switch } from "../ui";
import { gistOf } from "./words";

/** Jarvis's own, in the user's words. Any other tool describes itself. */
const KNOWN = new Map<string, [label: string, hint: string]>([
  ["microphone", ["Microphone", "Off closes it. On does not unmute it."]],
  ["speech_output", ["Speech", "Off shows replies without speaking them."]],
  ["screenshot", ["Screenshots", "Saves a picture of the screen."]],
  ["get_active_window", ["Active window", "Reads the title of the window in front."]],
  ["read_screen", ["Read the screen", "Turns the screen into text, on the device."]],
  ["share_screen", ["Share the screen", "Sends a picture to a model that can see."]],
  ["type_text", ["Type", "Types into the window in front."]],
  ["click", ["Click", "Clicks on the screen."]],
  ["run_command", ["Run commands", "Runs a command in a shell."]],
  ["read_file", ["Read files", "Within the folders that the device allows."]],
  ["open_url", ["Open pages", "Opens an address in the browser."]],
]);

export function Capabilities() {
  const connections = useApi<ConnectionView[]>("/api/connections", ["connections"]);
  return (
    <Section
      title="Connections"
      description="A switch takes effect at once, and holds when the device reconnects."
    >
      <Loaded query={connections}>
        {(all) => {
          const capable = all.filter(({ switches }) => switches.length > 0);
          if (capable.length > 0) return capable.map((one) => <Connection key={one.id} connection={one} />);
          return (
            <Card>
              <Empty icon={Laptop} title="Nothing to switch">
                When a Bridge connects, its microphone, its speech and its tools appear here.
              </Empty>
            </Card>
          );
        }}
      </Loaded>
    </Section>
  );
}

function Connection({ connection }: { connection: ConnectionView }) {
  return (
    <Card role="group" aria-label={connection.link_id}>
      <div className="item">
        <span className="tile">
          <Laptop aria-hidden />
        </span>
        <div className="grow">
          <h3>{connection.link_id}</h3>
          <p className="small muted">
            {inWords(connection.connector_type)} · joined{" "}
            <a href={`#/sessions/${connection.session}`}>its Session</a> {ago(connection.connected_at)}
          </p>
        </div>
      </div>
      <div className="capabilities">
        {connection.switches.map((one) => (
          <Capability key={one.capability} connection={connection} {...one} />
        ))}
      </div>
    </Card>
  );
}

function Capability({ connection, capability, on }: CapabilitySwitch & { connection: ConnectionView }) {
  const flip = useAction(
    (on: boolean) => api.post(`/api/connections/${connection.id}/switch`, { capability, on }),
    {
      topics: ["connections"],
    },
  );
  const description = connection.tools.find(({ name }) => name === capability)?.description ?? "";
  const [label, hint] = KNOWN.get(capability) ?? [inWords(capability), gistOf(description)];
  // It moves only once the Core has it: "off" must never be shown before it is true.
  return <Switch label={label} hint={hint} checked={on} onChange={flip.mutate} />;
}

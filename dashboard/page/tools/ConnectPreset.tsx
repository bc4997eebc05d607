// Choosing a well-known server, giving it what it needs, and following it until it runs.

import { useMutation } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { api } from "../api/client";
import { readAgain, useApi, useMe } from "../api/queries";
import { count } from "../format";
import type { PresetView, ServerAdded, ServerView } from "../generated/protocol";
import { Badge, Button, Callout, Loaded, TextField } from "../ui";
import "../ui/lists.css";
import { sentenceOf } from "../ui/toasts";
import "./tools.css";
import { LoginLink, presetName } from "./words";

export function ConnectPreset({ onConnected }: { onConnected?: (name: string) => void }) {
  const presets = useApi<PresetView[]>("/api/presets", []);
  const servers = useApi<ServerView[]>("/api/servers", ["tools"]).data ?? [];
  const me = useMe().data;
  const [preset, setPreset] = useState<PresetView>();
  const [added, setAdded] = useState<ServerAdded>();
  const startOver = () => {
    setPreset(undefined);
    setAdded(undefined);
  };
  if (me && !me.is_admin) return <Callout>Only an admin can connect a tool.</Callout>;
  if (added) {
    const server = servers.find(({ name }) => name === added.name);
    return <Added {...{ added, server, onConnected, startOver }} />;
  }
  if (preset) return <Form preset={preset} servers={servers} onAdded={setAdded} onBack={startOver} />;
  return (
    <Loaded query={presets}>
      {(presets) => (
        <ul className="presets">
          {presets.map((one) => (
            <li key={one.name}>
              <button type="button" onClick={() => setPreset(one)}>
                <span className="spread item-name">
                  {presetName(one.name)}
                  {servers.some(({ name, status }) => name === one.name && status === "running") && (
                    <Badge tone="good">Connected</Badge>
                  )}
                </span>
                <span className="small muted">{one.description}</span>
              </button>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}

interface FormProps {
  preset: PresetView;
  servers: ServerView[];
  onAdded: (added: ServerAdded) => void;
  onBack: () => void;
}

function Form({ preset, servers, onAdded, onBack }: FormProps) {
  const [values, setValues] = useState<Record<string, string>>({});
  const [name, setName] = useState(preset.name === "other" ? "" : preset.name);
  const replace = servers.some((server) => server.name === name.trim());
  // Not `useAction`: the cause belongs beside the form, for as long as it takes to mend.
  const connect = useMutation({
    mutationFn: async () => {
      const given = Object.entries(values).flatMap(([need, value]) =>
        value.trim() ? [[need, value.trim()] as const] : [],
      );
      const request = { preset: preset.name, name: name.trim(), values: Object.fromEntries(given), replace };
      const added = await api.post<ServerAdded>("/api/servers", request);
      await readAgain(["tools"]);
      onAdded(added);
    },
    gcTime: 0,
  });
  return (
    <form
      className="stack"
      aria-label={`Connect ${presetName(preset.name)}`}
      onSubmit={(event) => {
        event.preventDefault();
        connect.mutate();
      }}
    >
      <div>
        <p className="item-name">{presetName(preset.name)}</p>
        <p className="small muted">{preset.description}</p>
      </div>
      {preset.needs.map((need, place) => (
        <TextField
          key={need.name}
          label={need.is_optional ? `${need.label} (optional)` : need.label}
          hint={need.is_secret && "Kept encrypted, and never shown again."}
          type={need.is_secret ? "password" : "text"}
          autoComplete={need.is_secret ? "new-password" : "off"}
          autoFocus={place === 0}
          spellCheck={false}
          required={!need.is_optional}
          value={values[need.name] ?? ""}
          onChange={({ target }) => setValues({ ...values, [need.name]: target.value })}
        />
      ))}
      <TextField
        label="Name in Jarvis"
        hint={
          replace &&
          !connect.isPending &&
          "This replaces the server that has that name. For a second account, give another."
        }
        autoFocus={preset.needs.length === 0}
        spellCheck={false}
        required
        value={name}
        onChange={({ target }) => setName(target.value)}
      />
      {connect.error && (
        <Callout tone="bad">
          <span className="verbatim">{sentenceOf(connect.error)}</span>
        </Callout>
      )}
      <div className="row">
        <Button type="submit" variant="primary" busy={connect.isPending}>
          Connect
        </Button>
        <Button variant="ghost" disabled={connect.isPending} onClick={onBack}>
          Choose another
        </Button>
      </div>
      <p className="small muted" role="status">
        {connect.isPending && "Trying it out. A server’s first start can take a minute."}
      </p>
    </form>
  );
}

interface AddedProps {
  added: ServerAdded;
  server: ServerView | undefined;
  onConnected?: (name: string) => void;
  startOver: () => void;
}

function Added({ added, server, onConnected, startOver }: AddedProps) {
  const isConnected = added.login_page === null || server?.status === "running";
  const hasTold = useRef(false);
  useEffect(() => {
    if (!isConnected || hasTold.current) return;
    hasTold.current = true;
    onConnected?.(added.name);
  }, [isConnected, onConnected, added.name]);
  return (
    <div className="stack">
      {isConnected ? (
        <Callout tone="good" icon={CircleCheck}>
          Connected {added.name}, with {count(added.tools ?? server?.tools.length ?? 0, "tool")}.
          {added.needs_restart && " Start Jarvis again for tickets or pull requests to go through it."}
        </Callout>
      ) : server?.status === "failed" ? (
        <Callout tone="bad">{sentenceOf(server.trouble ?? "the login failed")}</Callout>
      ) : (
        <LoginLink page={added.login_page ?? ""} />
      )}
      <div className="row">
        <Button autoFocus onClick={startOver}>
          {isConnected ? "Connect another" : "Choose another"}
        </Button>
      </div>
    </div>
  );
}

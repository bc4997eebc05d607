import { LogIn, Plug, RotateCw, Ticket, Trash2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction } from "../api/queries";
import { count, inWords } from "../format";
import type { ServerStatus, ServerView } from "../generated/protocol";
import { Badge, Button, Callout, ConfirmDialog, IconButton, type Tone } from "../ui";
import { sentenceOf } from "../ui/toasts";
import { Policies } from "./Policies";
import { LoginLink } from "./words";

const TONES: Record<ServerStatus, Tone> = {
  starting: "accent",
  running: "good",
  needs_login: "warn",
  failed: "bad",
  disabled: "neutral",
};

export function Server({ server, isAdmin }: { server: ServerView; isAdmin: boolean }) {
  const { name, status, tools } = server;
  const [dialog, setDialog] = useState<"restart" | "remove">();
  const [showsTools, setShowsTools] = useState(false);
  const logIn = useAction(async () => ({
    ...(await api.post<{ page: string }>("/api/servers/login", { server: name })),
    status,
  }));
  const Icon = server.is_built_in ? Ticket : Plug;
  return (
    <li className="stack" aria-label={name}>
      <div className="item">
        <span className="tile">
          <Icon aria-hidden />
        </span>
        <div className="grow">
          <div className="row">
            <h3>{name}</h3>
            <Badge tone={TONES[status]}>{inWords(status)}</Badge>
          </div>
          {server.is_built_in && (
            <p className="small muted">Built in. It keeps tickets as files until Jira is connected.</p>
          )}
        </div>
        <div className="row">
          {server.can_log_in && (
            <Button
              small
              icon={LogIn}
              variant={status === "needs_login" ? "primary" : "secondary"}
              busy={logIn.isPending}
              onClick={() => logIn.mutate()}
            >
              {status === "running" ? "Log in again" : "Log in"}
            </Button>
          )}
          {isAdmin && status !== "disabled" && (
            <IconButton
              small
              icon={RotateCw}
              label={`Restart ${name}`}
              onClick={() => setDialog("restart")}
            />
          )}
          {isAdmin && !server.is_built_in && (
            <IconButton small icon={Trash2} label={`Remove ${name}`} onClick={() => setDialog("remove")} />
          )}
        </div>
      </div>
      {logIn.data?.status === status ? (
        <LoginLink page={logIn.data.page} />
      ) : (
        server.trouble && (
          <Callout tone={status === "failed" ? "bad" : "warn"}>
            <span className="verbatim">{sentenceOf(server.trouble)}</span>
          </Callout>
        )
      )}
      {tools.length > 0 && (
        <details
          className="disclosure server-tools"
          onToggle={(event) => setShowsTools(event.currentTarget.open)}
        >
          <summary>{count(tools.length, "tool and its policy", "tools and their policies")}</summary>
          {showsTools && <Policies server={name} tools={tools} mayChange={isAdmin} />}
        </details>
      )}
      {dialog && <Confirm action={dialog} server={name} onClose={() => setDialog(undefined)} />}
    </li>
  );
}

const ACTIONS = {
  restart: {
    done: "Restarting",
    effect: "Its tools are away for a moment, and a call that is under way may be cut off.",
  },
  remove: {
    done: "Removed",
    effect:
      "Jarvis loses its tools, and forgets everyone’s credentials for it. They are not revoked at the service.",
  },
};

function Confirm({
  action,
  server,
  onClose,
}: {
  action: keyof typeof ACTIONS;
  server: string;
  onClose: () => void;
}) {
  const { done, effect } = ACTIONS[action];
  const act = useAction(() => api.post(`/api/servers/${action}`, { server }), {
    done: `${done} ${server}.`,
    topics: ["tools"],
  });
  return (
    <ConfirmDialog
      title={`${inWords(action)} ${server}?`}
      confirm={inWords(action)}
      danger={action === "remove"}
      busy={act.isPending}
      onConfirm={() => act.mutate(undefined, { onSuccess: onClose })}
      onClose={onClose}
    >
      <p>{effect}</p>
    </ConfirmDialog>
  );
}

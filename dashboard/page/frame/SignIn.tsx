import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { account, signIn } from "../api/account";
import { useStore } from "../store";
import { Button, Callout, Card, TextField } from "../ui";
import { useTitle } from "../ui/layout";
import { sentenceOf } from "../ui/toasts";
import logo from "./logo.svg";

export function SignIn() {
  useTitle("Sign in");
  const { isOnDevice, key, linkTrouble } = useStore(account);
  const [prefersPassword, setPrefersPassword] = useState(false);
  const needsLink = isOnDevice && !key && !prefersPassword;
  return (
    <div className="sign-in stack">
      <img src={logo} alt="" />
      <h1>Sign in to Jarvis</h1>
      {linkTrouble && !key && <Callout tone="warn">{linkTrouble}</Callout>}
      <Card className="stack">
        {needsLink ? (
          <>
            <p>Run this in a terminal on this computer. It opens a link that signs you in, and works once.</p>
            <pre className="exactly">jarvis dashboard</pre>
          </>
        ) : (
          <PasswordForm />
        )}
      </Card>
      {needsLink ? (
        <Button variant="ghost" onClick={() => setPrefersPassword(true)}>
          Use a password instead
        </Button>
      ) : (
        <p className="small muted">
          No password yet? Set one on the Core’s computer, with <code>jarvis user password</code>.
        </p>
      )}
      <a className="small" href="#/join">
        Join with an invitation
      </a>
    </div>
  );
}

function PasswordForm() {
  const [username, setUsername] = useState("");
  const [password, setPassword] = useState("");
  const attempt = useMutation({ mutationFn: () => signIn(username.trim(), password) });
  return (
    <form
      className="stack"
      onSubmit={(event) => {
        event.preventDefault();
        attempt.mutate();
      }}
    >
      <TextField
        label="Username"
        required
        autoFocus
        autoComplete="username"
        autoCapitalize="none"
        value={username}
        onChange={(event) => setUsername(event.target.value)}
      />
      <TextField
        label="Password"
        required
        type="password"
        autoComplete="current-password"
        value={password}
        onChange={(event) => setPassword(event.target.value)}
        error={attempt.error && sentenceOf(attempt.error)}
      />
      <Button type="submit" variant="primary" busy={attempt.isPending}>
        Sign in
      </Button>
    </form>
  );
}

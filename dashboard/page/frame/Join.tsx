import { useMutation } from "@tanstack/react-query";
import { join } from "../api/account";
import { useRoute } from "../route";
import { Button, Callout, Card, TextField } from "../ui";
import { useTitle } from "../ui/layout";
import { sentenceOf } from "../ui/toasts";
import logo from "./logo.svg";

export function Join() {
  useTitle("Join");
  const code = useRoute().query.get("code") ?? "";
  const attempt = useMutation({
    mutationFn: (fields: FormData) => {
      const field = (name: string) => fields.get(name) as string;
      return join(field("code"), field("username").trim(), field("password"));
    },
  });
  return (
    <main>
      <div className="sign-in stack">
        <img src={logo} alt="" />
        <h1>Join a Workspace</h1>
        <Card>
          <form
            className="stack"
            onSubmit={(event) => {
              event.preventDefault();
              attempt.mutate(new FormData(event.currentTarget));
            }}
          >
            <TextField label="Invitation code" name="code" required autoComplete="off" defaultValue={code} />
            <TextField
              label="Username"
              name="username"
              required
              autoComplete="username"
              autoCapitalize="none"
              hint="Choose one, or give the one that you have here."
            />
            <TextField
              label="Password"
              name="password"
              required
              type="password"
              minLength={8}
              autoComplete="new-password"
              hint="At least 8 characters."
            />
            {attempt.error && <Callout tone="bad">{sentenceOf(attempt.error)}</Callout>}
            <Button type="submit" variant="primary" busy={attempt.isPending}>
              Join
            </Button>
          </form>
        </Card>
        <a className="small" href="#/">
          Sign in instead
        </a>
      </div>
    </main>
  );
}

import { Link2, MessageCircle } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { readAgain, useAction, usePaged } from "../api/queries";
import { date, inWords } from "../format";
import type { Identity, LinkCode } from "../generated/protocol";
import { Button, Copyable, FormDialog, Section } from "../ui";
import { Row, Rows } from "../ui/Rows";

export function Identities() {
  const [isLinking, setLinking] = useState(false);
  const unlink = useAction((id: string) => api.post(`/api/identities/${id}/unlink`), {
    done: "Unlinked.",
    topics: ["account"],
  });
  const link = (
    <Button small icon={Link2} onClick={() => setLinking(true)}>
      Link an account
    </Button>
  );
  return (
    <Section
      title="Your linked accounts"
      description="On Telegram, Discord or Google Chat. Jarvis takes what they say as your own words."
      actions={link}
    >
      <Rows query={usePaged<Identity>("/api/identities", ["account"])} empty="You have linked no account.">
        {({ id, name, connector_type, linked_at }) => (
          <Row
            key={id}
            icon={MessageCircle}
            title={name}
            note={`${inWords(connector_type)} · linked ${date(linked_at)}`}
          >
            <Button small onClick={() => unlink.mutate(id)}>
              Unlink <span className="sr-only">{name}</span>
            </Button>
          </Row>
        )}
      </Rows>
      {isLinking && (
        <FormDialog
          title="Link an account"
          confirm="Make a code"
          submit={() => api.post<LinkCode>("/api/identities/code")}
          shown={({ code }) => (
            <Copyable text={`/link ${code}`}>
              Send this to the bot in a private chat, within ten minutes.
            </Copyable>
          )}
          onClose={() => {
            setLinking(false);
            void readAgain(["account"]);
          }}
        >
          <p>The first account that sends the code acts as you, so show it to nobody.</p>
        </FormDialog>
      )}
    </Section>
  );
}

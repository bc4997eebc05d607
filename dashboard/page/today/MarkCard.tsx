import { Bookmark, Check } from "lucide-react";
import type { Paged } from "../api/client";
import { useApi } from "../api/queries";
import { control } from "../bridge/store";
import { clock } from "../format";
import type { Memory, Period } from "../generated/protocol";
import { Button, Card, Loaded } from "../ui";
import { Quotes, TicketButton } from "./Quotes";

export function MarkCard({ mark }: { mark: Period }) {
  const query = useApi<Paged<Memory>>("/api/memories", ["memories", "forgotten"], {
    kinds: "message",
    ...mark,
  });
  const lines = [...(query.data?.items ?? [])].sort(
    (one, other) => Date.parse(one.time) - Date.parse(other.time),
  );
  return (
    <Card className="mark">
      <div className="row">
        <Bookmark className="muted" aria-hidden />
        <h3 className="grow">The minute before {clock(mark.until)}</h3>
        {lines.length > 0 && <TicketButton text={lines.map(({ text }) => text).join(" ")} />}
        <Button small icon={Check} onClick={() => control({ control: "unmark", mark })}>
          Done
        </Button>
      </div>
      <Loaded query={query}>
        {() =>
          lines.length > 0 ? (
            <Quotes quotes={lines} />
          ) : (
            <p className="muted small">Nothing was heard in that minute.</p>
          )
        }
      </Loaded>
    </Card>
  );
}

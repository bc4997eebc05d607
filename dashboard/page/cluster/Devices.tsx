import { Laptop, Link2 } from "lucide-react";
import { useState } from "react";
import { api } from "../api/client";
import { useAction, usePaged } from "../api/queries";
import { ago } from "../format";
import type { DeviceView } from "../generated/protocol";
import { Badge, Button, ConfirmDialog, Empty, Section } from "../ui";
import { Row, Rows } from "../ui/Rows";
import { Pair, usePairing } from "./Pair";

export function Devices() {
  const devices = usePaged<DeviceView>("/api/devices", ["devices"]);
  const pairing = usePairing();
  const known = devices.data && devices.items.map(({ id }) => id);
  const pair = (
    <Button small icon={Link2} disabled={!known} onClick={() => pairing.mutate(known ?? [])}>
      Pair a device
    </Button>
  );
  return (
    <Section title="Devices" actions={pair}>
      <Rows
        query={devices}
        empty={
          <Empty icon={Laptop} title="No paired devices">
            Pair another computer, and its Bridge hears and acts there for this Core. Audio stays on that
            computer.
          </Empty>
        }
      >
        {(device) => <Device key={device.id} device={device} />}
      </Rows>
      {!pairing.isIdle && <Pair pairing={pairing} devices={devices.items} />}
    </Section>
  );
}

function Device({ device }: { device: DeviceView }) {
  const { name, linked_at, revoked_at } = device;
  const [isAsking, setAsking] = useState(false);
  const revoke = useAction(() => api.post(`/api/devices/${device.id}/revoke`), {
    done: `Revoked ${name}.`,
    topics: ["devices"],
  });
  const latest = revoked_at
    ? `revoked ${ago(revoked_at)}`
    : linked_at
      ? `last linked ${ago(linked_at)}`
      : "never linked";
  return (
    <Row
      icon={Laptop}
      title={name}
      note={`Acts as ${device.username} · paired ${ago(device.paired_at)} · ${latest}`}
    >
      {revoked_at && <Badge>Revoked</Badge>}
      {!revoked_at && (
        <Button small onClick={() => setAsking(true)}>
          Revoke <span className="sr-only">{name}</span>
        </Button>
      )}
      {isAsking && (
        <ConfirmDialog
          title={`Revoke ${name}?`}
          confirm="Revoke"
          danger
          busy={revoke.isPending}
          onConfirm={() => revoke.mutate(undefined, { onSuccess: () => setAsking(false) })}
          onClose={() => setAsking(false)}
        >
          <p>
            Its link is cut at once, and it can come back only by pairing again. What it heard before is kept.
          </p>
        </ConfirmDialog>
      )}
    </Row>
  );
}

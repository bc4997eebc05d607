import { useMutation } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import { api } from "../api/client";
import { clock } from "../format";
import type { DeviceId, DeviceView, Pairing } from "../generated/protocol";
import { Button, Callout, Copyable, Dialog, Loading } from "../ui";
import { sentenceOf } from "../ui/toasts";

/** Takes the devices that there are, so that the new one can be told from them. */
export const usePairing = () =>
  useMutation<Pairing, Error, DeviceId[]>({ mutationFn: () => api.post("/api/devices/pair"), gcTime: 0 });

export function Pair({
  pairing,
  devices,
}: {
  pairing: ReturnType<typeof usePairing>;
  devices: DeviceView[];
}) {
  const joined = devices.find(({ id }) => !pairing.variables?.includes(id));
  return (
    <Dialog
      title="Pair a device"
      onClose={pairing.reset}
      actions={<Button onClick={pairing.reset}>Close</Button>}
    >
      {pairing.isPending && <Loading />}
      {pairing.error && <Callout tone="bad">{sentenceOf(pairing.error)}</Callout>}
      {pairing.data && !joined && <Code {...pairing.data} />}
      {joined && (
        <Callout tone="good" icon={CircleCheck}>
          {joined.name} is paired, and acts as {joined.username}.
        </Callout>
      )}
    </Dialog>
  );
}

function Code({ code, expires, is_loopback }: Pairing) {
  return (
    <>
      <p>Run this on the other computer:</p>
      <Copyable text={`jarvis bridge --join ${code}`}>
        It works once, until {clock(expires)}. Whoever uses it acts as you.
      </Copyable>
      {is_loopback && (
        <Callout tone="warn">
          This address works only on the Core’s own computer. For another, set <code>listen</code> under{" "}
          <code>[link]</code> in <code>jarvis.toml</code>, and start Jarvis again.
        </Callout>
      )}
    </>
  );
}

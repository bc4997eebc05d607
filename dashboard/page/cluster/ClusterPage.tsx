import { useApi, useMe } from "../api/queries";
import type { ClusterView } from "../generated/protocol";
import { Callout, Loaded, Page, Section } from "../ui";
import "../ui/lists.css";
import { Actors } from "./Actors";
import "./cluster.css";
import { Devices } from "./Devices";
import { Nodes } from "./Nodes";

export function ClusterPage() {
  return (
    <Page title="Cluster" description="Where Jarvis runs, and the devices that may join it.">
      <Loaded query={useMe()}>
        {(me) =>
          me.is_admin ? (
            <Whole />
          ) : (
            <>
              <Devices />
              <Callout>Nodes and actors span every Workspace, so only an admin sees them.</Callout>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}

function Whole() {
  const cluster = useApi<ClusterView>("/api/admin/cluster", ["cluster"]);
  return (
    <>
      <Section title="Nodes">
        <Loaded query={cluster}>{({ nodes }) => <Nodes nodes={nodes} />}</Loaded>
      </Section>
      <Devices />
      {cluster.data && <Actors cluster={cluster.data} onRefresh={() => void cluster.refetch()} />}
    </>
  );
}

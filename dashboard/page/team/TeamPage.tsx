import { useMe } from "../api/queries";
import { Loaded, Page } from "../ui";
import { ApiTokens } from "./ApiTokens";
import { Identities } from "./Identities";
import { Invitations } from "./Invitations";
import { Members } from "./Members";
import { Password } from "./Password";
import { Workspaces } from "./Workspaces";

export function TeamPage() {
  return (
    <Page title="Team" description="Who is in this Workspace, and your own ways in." actions={<Password />}>
      <Loaded query={useMe()}>
        {(me) => (
          <>
            <Members me={me.member} />
            {me.member.role !== "member" && <Invitations own={me.member.role} />}
            <Workspaces me={me} />
            <Identities />
            <ApiTokens />
          </>
        )}
      </Loaded>
    </Page>
  );
}

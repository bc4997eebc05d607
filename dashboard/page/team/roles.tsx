import type { MemberRole } from "../generated/protocol";

export const ROLE_NAMES: Record<MemberRole, string> = { member: "Member", admin: "Admin", owner: "Owner" };

const MANAGED: Record<MemberRole, MemberRole[]> = {
  member: [],
  admin: ["member", "admin"],
  owner: ["member", "admin", "owner"],
};

/** The Core decides. This only keeps the page from offering what it would refuse. */
export const manages = (own: MemberRole, other: MemberRole) => MANAGED[own].includes(other);

export function RoleOptions({ own }: { own: MemberRole }) {
  return MANAGED[own].map((role) => (
    <option key={role} value={role}>
      {ROLE_NAMES[role]}
    </option>
  ));
}

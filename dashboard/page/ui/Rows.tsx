import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import type { usePaged } from "../api/queries";
import { Card } from "./layout";
import { More } from "./lists";
import { Loaded } from "./states";

interface RowsProps<T> {
  query: ReturnType<typeof usePaged<T>>;
  empty?: ReactNode;
  children: (item: T) => ReactNode;
}

export function Rows<T>({ query, empty, children }: RowsProps<T>) {
  return (
    <Loaded query={query}>
      {() => (
        <Card>
          {query.items.length === 0 ? (
            <div className="muted">{empty}</div>
          ) : (
            <ul className="rows">{query.items.map(children)}</ul>
          )}
          <More query={query}>Show more</More>
        </Card>
      )}
    </Loaded>
  );
}

export function Row({
  icon: Icon,
  title,
  note,
  children,
}: {
  icon: LucideIcon;
  title: ReactNode;
  note: string;
  children?: ReactNode;
}) {
  return (
    <li className="item">
      <span className="tile">
        <Icon aria-hidden />
      </span>
      <div className="grow">
        <h3>{title}</h3>
        <p className="small muted">{note}</p>
      </div>
      <div className="row">{children}</div>
    </li>
  );
}

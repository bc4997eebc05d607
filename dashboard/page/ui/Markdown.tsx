// Model output. HTML in it stays text, nothing is loaded, and only web and mail addresses become links.

import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import gfm from "remark-gfm";

export function safeAddress(address: unknown): string | undefined {
  return typeof address === "string" && /^(https?:\/\/|mailto:)\S+$/i.test(address) ? address : undefined;
}

function Link({ href, children }: { href?: string; children?: ReactNode }) {
  const address = safeAddress(href);
  if (!address) return <>{children}</>;
  return (
    <a href={address} title={address} target="_blank" rel="noreferrer">
      {children}
    </a>
  );
}

/** A reply's headings are no part of the page's outline. */
const Heading = ({ children }: { children?: ReactNode }) => <p className="markdown-heading">{children}</p>;

const COMPONENTS: Components = {
  a: Link,
  img: ({ alt }) => <span className="muted">[Image not loaded{alt ? `: ${alt}` : ""}]</span>,
  input: ({ checked }) => <>{checked ? "☑" : "☐"}</>,
  // What scrolls must be in reach of the keyboard.
  pre: ({ children }) => <pre tabIndex={0}>{children}</pre>,
  table: ({ children }) => <table tabIndex={0}>{children}</table>,
  h1: Heading,
  h2: Heading,
  h3: Heading,
  h4: Heading,
  h5: Heading,
  h6: Heading,
};

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[gfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});

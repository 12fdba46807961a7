import type { ReactNode } from "react";

/** One of the server's own sentences, which puts names between backticks. */
export function Sentence({ text }: { text: string }): ReactNode {
  return text
    .split(/`([^`\n]+)`/)
    .map((part, index) => (index % 2 === 1 ? <code key={index}>{part}</code> : part));
}

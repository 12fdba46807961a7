import { HighlightStyle, StreamLanguage, syntaxHighlighting } from "@codemirror/language";
import { toml } from "@codemirror/legacy-modes/mode/toml";
import { type Diagnostic, lintGutter, setDiagnostics } from "@codemirror/lint";
import { tags } from "@lezer/highlight";
import CodeMirror, { EditorView, type Text } from "@uiw/react-codemirror";
import { type JSX, useEffect, useState } from "react";

import type { Schema } from "../api/types";

const EXTENSIONS = [
  StreamLanguage.define(toml),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: tags.comment, color: "var(--muted)" },
      { tag: tags.string, color: "var(--good)" },
      { tag: tags.number, color: "var(--warn)" },
      { tag: tags.atom, color: "var(--accent)" },
    ]),
  ),
  lintGutter(),
  EditorView.contentAttributes.of({ "aria-label": "Job definition" }),
];

interface Props {
  text: string;
  problem: Schema["Problem"] | undefined;
  isReadOnly: boolean;
  onChange: (text: string) => void;
}

/** Loaded on demand, as it is large. */
export default function TextEditor({ text, problem, isReadOnly, onChange }: Props): JSX.Element {
  const [view, setView] = useState<EditorView>();
  useEffect(() => {
    view?.dispatch(setDiagnostics(view.state, diagnose(view.state.doc, problem)));
  }, [view, problem]);
  return (
    <CodeMirror
      className="editor"
      value={text}
      theme="none"
      extensions={EXTENSIONS}
      basicSetup={{ foldGutter: false, autocompletion: false }}
      indentWithTab={false}
      readOnly={isReadOnly}
      onChange={onChange}
      onCreateEditor={setView}
    />
  );
}

function diagnose(text: Text, problem: Schema["Problem"] | undefined): Diagnostic[] {
  if (!problem?.location) return [];
  const { line, column, end_line, end_column } = problem.location;
  const message = [problem.detail, problem.help].filter(Boolean).join("\n");
  const [from, to] = [offset(text, line, column), offset(text, end_line, end_column)];
  return [{ from, to, severity: "error", message }];
}

/** The server counts characters, and the editor UTF-16 units. */
function offset(text: Text, lineNumber: number, column: number): number {
  const line = text.line(Math.min(lineNumber, text.lines));
  return line.from + [...line.text].slice(0, column - 1).join("").length;
}

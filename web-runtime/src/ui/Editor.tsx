/** CodeMirror, which only a page that shows the Program tab fetches. */
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { Annotation, StateEffect, StateField } from "@codemirror/state";
import { Decoration, EditorView, keymap, lineNumbers } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { useEffect, useEffectEvent, useRef } from "react";

interface Props {
  text: string;
  /** Counts from 1. */
  errorLine: number | undefined;
  onEdit: (text: string) => void;
  onRun: () => void;
  onSave: () => void;
}

/** Marks a change that the person did not type. */
const fromOutside = Annotation.define<true>();
/** Takes the offset of a line's start, or null. The mark then moves with its line. */
const markError = StateEffect.define<number | null>();
const errorMark = StateField.define({
  create: () => Decoration.none,
  update(marks, { changes, effects }) {
    const effect = effects.find((candidate) => candidate.is(markError));
    if (!effect) return marks.map(changes);
    const at = effect.value as number | null;
    return at == null ? Decoration.none : Decoration.set(Decoration.line({ class: "error" }).range(at));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export default function Editor({ text, errorLine, ...handlers }: Props) {
  const parent = useRef<HTMLDivElement>(null);
  const editor = useRef<EditorView>(null);
  const firstText = useRef(text);
  const onEdit = useEffectEvent(handlers.onEdit);
  const onShortcut = useEffectEvent((name: "onRun" | "onSave") => {
    handlers[name]();
    return true;
  });

  useEffect(() => {
    const shortcuts = [
      { key: "Mod-Enter", run: () => onShortcut("onRun") },
      { key: "Mod-s", run: () => onShortcut("onSave") },
    ];
    const view = new EditorView({
      parent: parent.current!,
      doc: firstText.current,
      extensions: [
        python(),
        syntaxHighlighting(classHighlighter),
        indentUnit.of("    "),
        bracketMatching(),
        lineNumbers(),
        history(),
        errorMark,
        keymap.of([...shortcuts, indentWithTab, ...defaultKeymap, ...historyKeymap]),
        EditorView.contentAttributes.of({ "aria-label": "Python source" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((made) => made.annotation(fromOutside))) onEdit(state.doc.toString());
        }),
      ],
    });
    editor.current = view;
    return () => view.destroy();
  }, []);

  useEffect(() => {
    const view = editor.current!;
    if (text === view.state.doc.toString()) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, annotations: fromOutside.of(true) });
  }, [text]);

  useEffect(() => {
    const view = editor.current!;
    const { doc } = view.state;
    const at = errorLine && errorLine <= doc.lines ? doc.line(errorLine).from : null;
    view.dispatch({ effects: [markError.of(at), ...(at == null ? [] : [EditorView.scrollIntoView(at)])] });
  }, [errorLine]);

  return <div className="editor" ref={parent} />;
}

import { lazy, Suspense } from "react";
import type { Offer } from "../link/backend";
import { saveDraft } from "../saving";
import { KeyHelp } from "./Keys";
import type { Live } from "./props";

const Editor = lazy(() => import("./Editor"));

const MAX_POLICY_BYTES = 256 * 2 ** 20;
const MAX_SOURCE_BYTES = 2 ** 20;

/** The owners that run in the tab: an ONNX policy, and Python from the editor. */
export function Programs({ bench, state, status: { owner }, offer }: Live & { offer: Offer }) {
  const taken = (owner != null && owner !== "python" && owner !== "policy") || state.busy != null;
  const draft = state.draft ?? { text: offer.example, name: "controller.py", saved: true };
  const mayReplace = () => draft.saved || confirm("The editor's text is not saved. Replace it?");

  function runPython(): void {
    if (!taken) void bench.run({ owner: "python", source: draft.text });
  }

  function fits({ name, size }: File, limit: number): boolean {
    if (size > limit) bench.notify(`${name} is over ${limit >> 20} MiB, the limit for such a file.`);
    return size <= limit;
  }

  async function runPolicy(file: File): Promise<void> {
    if (fits(file, MAX_POLICY_BYTES)) await bench.run({ owner: "policy", policy: await file.arrayBuffer() });
  }

  async function openPython(file: File): Promise<void> {
    if (!fits(file, MAX_SOURCE_BYTES)) return;
    let text: string;
    try {
      text = new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
    } catch {
      return bench.notify(`${file.name} is not UTF-8 text; save it as that.`);
    }
    if (mayReplace()) bench.setDraft({ text, name: file.name, saved: true });
  }

  return (
    <div className="programs">
      <div className="row">
        <h2 className="grow">ONNX policy</h2>
        {offer.policies.map((policy) => (
          <button
            key={policy}
            className="primary"
            disabled={taken}
            onClick={() => void bench.run({ owner: "policy", policy })}
          >
            Run {policy}
          </button>
        ))}
        <OpenFile label="Run an ONNX file" accept=".onnx" disabled={taken} onOpen={runPolicy} />
      </div>
      {offer.commands.length > 0 && <KeyHelp keys={offer.keys} state={state} all />}
      <div className="row">
        <h2 className="grow">
          {draft.name} {!draft.saved && <small>not saved</small>}
        </h2>
        <button disabled={!state.draft} onClick={() => mayReplace() && bench.setDraft(undefined)}>
          Example
        </button>
        <OpenFile label="Open a Python file" accept=".py,.txt" disabled={false} onOpen={openPython} />
        <button aria-keyshortcuts="Control+S" onClick={() => saveDraft(bench, draft)}>
          Save
        </button>
      </div>
      <Suspense fallback={<div className="editor" />}>
        <Editor
          text={draft.text}
          errorLine={state.output.findLast(({ error }) => error)?.line}
          onEdit={(text) => bench.setDraft({ text, name: draft.name, saved: false })}
          onRun={runPython}
          onSave={() => saveDraft(bench, draft)}
        />
      </Suspense>
      <div className="row">
        <button className="primary" disabled={taken} aria-keyshortcuts="Control+Enter" onClick={runPython}>
          Run Python
        </button>
        <button onClick={() => void bench.run(null)}>End program</button>
      </div>
      <div className="log" role="log" aria-label="Output">
        <div>
          {state.output.map(({ text, error, line }, index) => (
            <pre key={index} className={error ? "error" : undefined}>
              {line == null ? text : `Line ${line}: ${text}`}
            </pre>
          ))}
        </div>
      </div>
    </div>
  );
}

interface OpenFileProps {
  label: string;
  accept: string;
  disabled: boolean;
  onOpen: (file: File) => Promise<void>;
}

function OpenFile({ label, onOpen, ...input }: OpenFileProps) {
  return (
    <label className="button">
      Open…
      <input
        type="file"
        aria-label={label}
        {...input}
        onChange={({ target }) => {
          const file = target.files?.[0];
          target.value = "";
          if (file) void onOpen(file);
        }}
      />
    </label>
  );
}

import type { ChangeEvent } from "react";
import type { Offer } from "../link/backend";
import { KeyHelp } from "./Keys";
import type { Live } from "./props";

const MAX_POLICY_BYTES = 256 * 2 ** 20;

interface Props extends Live {
  offer: Offer;
  source: string;
  setSource: (source: string) => void;
}

/** The owners that run in the tab: an ONNX policy, and Python from the editor. */
export function Programs({ bench, state, status, offer, source, setSource }: Props) {
  const { owner } = status;
  const taken = (owner != null && owner !== "python" && owner !== "policy") || state.busy != null;
  const errorLine = state.output.findLast(({ error }) => error)?.line;
  const lines = source.split("\n");
  const runPython = () => void bench.run({ owner: "python", source });

  async function runFile({ target }: ChangeEvent<HTMLInputElement>): Promise<void> {
    const file = target.files?.[0];
    target.value = "";
    if (!file) return;
    if (file.size > MAX_POLICY_BYTES)
      bench.notify(`${file.name} is over ${MAX_POLICY_BYTES >> 20} MiB, the limit for a policy.`);
    else await bench.run({ owner: "policy", policy: await file.arrayBuffer() });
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
        <label className="button">
          Open…
          <input
            type="file"
            accept=".onnx"
            aria-label="Run an ONNX file"
            disabled={taken}
            onChange={(event) => void runFile(event)}
          />
        </label>
      </div>
      {offer.commands.length > 0 && <KeyHelp keys={offer.keys} down={state.input.keys} all />}
      <div className="row">
        <h2 className="grow">Python controller</h2>
        <button className="primary" disabled={taken} aria-keyshortcuts="Control+Enter" onClick={runPython}>
          Run Python
        </button>
        <button onClick={() => void bench.run(null)}>End program</button>
      </div>
      <div className="editor">
        <ol aria-hidden>
          {lines.map((_, index) => (
            <li key={index} className={index + 1 === errorLine ? "error" : undefined}>
              {index + 1}
            </li>
          ))}
        </ol>
        <textarea
          aria-label="Python source"
          spellCheck={false}
          wrap="off"
          rows={lines.length + 1}
          value={source}
          onChange={({ target }) => setSource(target.value)}
          onKeyDown={({ key, ctrlKey, metaKey }) => key === "Enter" && (ctrlKey || metaKey) && !taken && runPython()}
        />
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

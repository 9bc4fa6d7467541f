import { saveDraft } from "../saving";
import type { Page } from "./props";

/** Says why there is no simulation, and offers each way back to one. */
export function Disconnected({ bench, state, reason, needsToken }: Page & { reason: string; needsToken: boolean }) {
  const { draft, kind } = state;

  function enter(form: FormData): void {
    const text = (form.get("link") as string).trim();
    const fragment = new URLSearchParams(text.slice(text.indexOf("#") + 1));
    void bench.connect(fragment.get("token") ?? text);
  }

  return (
    <div className="veil">
      <div className="dialog" role="alert">
        <h2>{needsToken ? "Open the bridge's link" : "Disconnected"}</h2>
        <p>{reason}</p>
        {needsToken && (
          <form className="row" action={enter}>
            <input
              type="password"
              className="grow"
              name="link"
              aria-label="Link or token"
              placeholder="The link that simrobot serve printed"
              autoComplete="off"
              required
            />
            <button className="primary">Connect</button>
          </form>
        )}
        {kind && <p className="detail">The plots' samples are still here, and can be saved.</p>}
        <div className="row">
          {!needsToken && (
            <button className="primary" onClick={() => void bench.connect()}>
              Reconnect
            </button>
          )}
          {draft?.saved === false && <button onClick={() => saveDraft(bench, draft)}>Save the editor's Python</button>}
        </div>
      </div>
    </div>
  );
}

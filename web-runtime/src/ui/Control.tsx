import { useState } from "react";
import type { Owner } from "../link/backend";
import type { Live } from "./props";

const OWNERS: Record<Owner, string> = {
  manual: "Manual control: you are driving",
  external: "An external program is in control",
  expert: "The expert is showing the task",
  policy: "A policy is in control",
  python: "Your Python is in control",
};

function titleOf({ state, status: { owner } }: Live): string {
  if (state.drivenElsewhere) return "Another page or the terminal is driving";
  return owner ? OWNERS[owner] : "Nobody is in control";
}

function detailOf({ state, status: { owner, reason } }: Live): string {
  const stopKeys = state.spaceStops ? "Space or Esc" : "Esc";
  if (state.inputRead) return `A teleoperator reads your keys and gamepad. ${stopKeys} stops it.`;
  if (owner === "manual" && !state.drivenElsewhere) return "Let go, and a program can take over.";
  if (owner) return `${stopKeys} stops it.`;
  return reason ? `The last lease ended: ${reason}.` : "Keys, a gamepad or a slider take control.";
}

/** Who is in control, and the grant. */
export function Control(live: Live) {
  const { bench, state, status } = live;
  const { owner, grant } = status;
  const [wish, setWish] = useState(state.kind === "native");
  const lasting = grant === "none" ? wish : grant === "lasting";
  const give = (lasts: boolean) => void bench.call({ op: "grant", grant: lasts ? "lasting" : "once" });

  return (
    <section className="control" aria-label="Control">
      <div className="who">
        <output className="owner" data-owner={owner ?? "none"}>
          {titleOf(live)}
        </output>
        <p className="detail" title={detailOf(live)}>
          {detailOf(live)}
        </p>
      </div>
      {state.kind !== "site" && (
        <div className="row">
          {grant === "none" ? (
            <button className="grow" onClick={() => give(lasting)}>
              Allow external control
            </button>
          ) : (
            <button className="grow" onClick={() => void bench.call({ op: "grant", grant: "none" })}>
              Withdraw external control
            </button>
          )}
          <label className="check" title="Otherwise the grant is for one lease">
            <input
              type="checkbox"
              checked={lasting}
              onChange={({ target }) => {
                setWish(target.checked);
                if (grant !== "none") give(target.checked);
              }}
            />
            Until I stop it
          </label>
        </div>
      )}
    </section>
  );
}

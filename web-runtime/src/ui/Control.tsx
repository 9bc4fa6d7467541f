import { useState } from "react";
import type { Owner } from "../link/backend";
import type { Live } from "./props";

const OWNERS: Record<Owner, string> = {
  manual: "Manual control: you are driving",
  external: "An external program is in control",
  policy: "A policy is in control",
  python: "Your Python is in control",
};

/** Who is in control, and the grant. */
export function Control({ bench, state, status }: Live) {
  const { owner, grant, reason } = status;
  const [wish, setWish] = useState(state.kind === "native");
  const lasting = grant === "none" ? wish : grant === "lasting";
  const give = (lasts: boolean) => void bench.call({ op: "grant", grant: lasts ? "lasting" : "once" });

  let detail = reason && !owner ? `The last lease ended: ${reason}` : "Keys, a gamepad or a slider take control.";
  if (owner) detail = owner === "manual" ? "Let go, and a program can take over." : "Space or Esc stops it.";
  if (state.inputRead) detail = "A teleoperator reads your keys and gamepad.";

  return (
    <section className="control" aria-label="Control">
      <output className="owner" data-owner={owner ?? "none"}>
        {owner ? OWNERS[owner] : "Nobody is in control"}
      </output>
      <p className="detail" title={detail}>
        {detail}
      </p>
      {state.kind !== "site" && (
        <div className="row">
          {grant === "none" ? (
            <button className="primary grow" onClick={() => give(lasting)}>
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

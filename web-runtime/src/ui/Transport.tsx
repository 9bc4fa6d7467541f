import type { Status } from "../protocol";
import type { Workbench } from "../workbench";

export function Transport({ bench, status, lockstep }: { bench: Workbench; status: Status; lockstep: boolean }) {
  return (
    <div className="transport">
      <button
        disabled={status.paused && lockstep}
        title={lockstep ? "In lockstep, time moves only with each action" : undefined}
        onClick={() => void bench.call({ op: status.paused ? "play" : "pause" })}
      >
        {status.paused ? "Play" : "Pause"}
      </button>
      <button onClick={() => void bench.call({ op: "reset" })}>Reset</button>
      <button className="stop" aria-keyshortcuts="Space Escape" onClick={() => void bench.call({ op: "stop" })}>
        Stop
      </button>
    </div>
  );
}

import { useSyncExternalStore } from "react";
import { Chooser } from "./Chooser";
import { Disconnected } from "./Disconnected";
import icon from "./icon.svg";
import { OpenModel } from "./OpenModel";
import { Plots } from "./Plots";
import type { Live, Page } from "./props";
import { Sidebar } from "./Sidebar";
import { Stage } from "./Stage";
import { Transport } from "./Transport";

export function App({ bench, devices }: Omit<Page, "state">) {
  const state = useSyncExternalStore(bench.subscribe, () => bench.state);
  const { robot, status, view, catalog, closed } = state;
  const page = { bench, devices, state };
  const live: Live | undefined = robot && status && view && { ...page, robot, status, view };

  return (
    <div className="app">
      <title>{robot ? `${robot.descriptor.profileId} · simrobot` : "simrobot"}</title>
      <header>
        <h1>
          <img src={icon} alt="" width={24} /> <span>simrobot</span>
        </h1>
        <div className="chooser">
          {robot && catalog && !closed && <Chooser {...page} catalog={catalog} descriptor={robot.descriptor} />}
          <OpenModel {...page} enabled={robot != null && catalog != null && !closed} />
        </div>
        {robot && status && (
          <Transport bench={bench} status={status} lockstep={robot.descriptor.capabilities.lockstep} />
        )}
      </header>
      <main>
        <Stage {...page} />
        {closed ? <Disconnected {...page} {...closed} /> : <Toasts {...page} loading={!live} />}
      </main>
      {robot && <Plots key={robot.descriptor.modelFingerprint} {...page} telemetry={robot.telemetry} />}
      <aside>{live && <Sidebar {...live} />}</aside>
    </div>
  );
}

function Toasts({ bench, state: { busy, status, notice, warnings }, loading }: Page & { loading: boolean }) {
  return (
    <div className="toasts">
      {(busy ?? (loading && !status?.fault)) && <output className="toast">{busy ?? "Loading"}…</output>}
      {status?.fault && (
        <div className="toast error" role="alert">
          {status.fault}
        </div>
      )}
      {notice && (
        <div className="toast error" role="alert">
          <span>{notice}</span>
          <button onClick={() => bench.notify(undefined)}>Dismiss</button>
        </div>
      )}
      {warnings.length > 0 && (
        <div className="toast warning" role="alert">
          <span>{warnings.join("\n\n")}</span>
          <button onClick={() => bench.set({ warnings: [] })}>Dismiss</button>
        </div>
      )}
    </div>
  );
}

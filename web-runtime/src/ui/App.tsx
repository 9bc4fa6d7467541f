import { useEffect, useState, useSyncExternalStore } from "react";
import { dropped, toZip } from "../upload";
import type { Workbench } from "../workbench";
import { Chooser } from "./Chooser";
import icon from "./icon.svg";
import { Plots } from "./Plots";
import type { Live } from "./props";
import { Sidebar } from "./Sidebar";
import { Stage } from "./Stage";
import { Transport } from "./Transport";

export function App({ bench }: { bench: Workbench }) {
  const state = useSyncExternalStore(bench.subscribe, () => bench.state);
  const { robot, status, view, catalog, closed, busy, notice } = state;
  const live: Live | undefined = robot && status && view && { bench, state, robot, status, view };
  const [floating, setFloating] = useState(false);
  const dropping = useDrop(bench, catalog != null, floating);

  return (
    <div className="app">
      <title>{robot ? `${robot.descriptor.profileId} · simrobot` : "simrobot"}</title>
      <header>
        <h1>
          <img src={icon} alt="" width={24} /> simrobot
        </h1>
        {robot && catalog && !closed && (
          <Chooser {...{ bench, catalog, floating, setFloating }} descriptor={robot.descriptor} busy={busy != null} />
        )}
        {robot && status && (
          <Transport bench={bench} status={status} lockstep={robot.descriptor.capabilities.lockstep} />
        )}
      </header>
      <main>
        {!closed && <Stage bench={bench} state={state} />}
        {closed && (
          <div className="dialog" role="alert">
            <h2>Disconnected</h2>
            <p>{closed}</p>
            <button className="primary" onClick={() => void bench.connect()}>
              Reconnect
            </button>
          </div>
        )}
        {live && <Plots key={live.status.sessionId} {...live} />}
        <div className="toasts">
          {(busy ?? (!live && !closed && !status?.fault)) && <output className="toast">{busy ?? "Loading"}…</output>}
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
        </div>
      </main>
      <aside>{live && <Sidebar {...live} />}</aside>
      {dropping && <div className="drop">Drop a model's folder or zip</div>}
    </div>
  );
}

/** Loads what is dropped anywhere on the page. Gives whether files are hovering over it. */
function useDrop(bench: Workbench, enabled: boolean, floating: boolean): boolean {
  const [dropping, setDropping] = useState(false);
  useEffect(() => {
    const listening = new AbortController();
    const on = (type: "dragover" | "dragleave" | "drop", handle: (event: DragEvent) => void) => {
      const listener = (event: DragEvent) => {
        if (!event.dataTransfer?.types.includes("Files")) return;
        // Or the browser would leave the page for the file.
        event.preventDefault();
        if (enabled) handle(event);
      };
      addEventListener(type, listener, { signal: listening.signal });
    };
    on("dragover", () => setDropping(true));
    on("dragleave", (event) => setDropping(event.relatedTarget != null));
    on("drop", (event) => {
      setDropping(false);
      const files = dropped(event.dataTransfer!);
      void bench.upload(() => toZip(files), floating);
    });
    return () => listening.abort();
  }, [bench, enabled, floating]);
  return dropping;
}

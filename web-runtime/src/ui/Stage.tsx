import { useEffect, useRef, useState } from "react";
import { Screen } from "../scene/screen";
import { Viewport, type Display } from "../scene/viewport";
import type { State, Workbench } from "../workbench";
import { ContactList } from "./ContactList";
import { figure } from "./text";

const MAX_INSETS = 4;
const INSET_SIDE = 176; // px, of the longer side

/** The picture, and what floats over it. */
export function Stage({ bench, state }: { bench: Workbench; state: State }) {
  const { robot, status, view, pace } = state;
  const [viewport, setViewport] = useState<Viewport | "failed">();
  const [display, setDisplay] = useState<Display>({ follow: true, hulls: false, contacts: false, cameras: true });
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawing = viewport === "failed" ? undefined : viewport;

  useEffect(() => {
    const screen = Screen.create(canvas.current!);
    const created = screen && new Viewport(canvas.current!, screen, (...push) => void bench.push(...push));
    setViewport(created ?? "failed");
    return () => created?.dispose();
  }, [bench]);
  useEffect(() => {
    if (!drawing || !robot) return;
    drawing.setWorld(robot.world, robot.descriptor.capabilities.push);
    if (bench.view) drawing.setView(bench.view);
    return bench.watchViews((next) => bench.state.robot === robot && drawing.setView(next));
  }, [bench, drawing, robot]);
  useEffect(() => drawing?.setDisplay(display), [drawing, display]);
  useEffect(() => drawing?.setDriving(status?.owner === "manual"), [drawing, status?.owner]);

  const world = drawing && robot?.world;
  const cameras = robot?.descriptor.cameras.slice(0, MAX_INSETS) ?? [];
  const toggle = (name: keyof Display, label: string) => (
    <button aria-pressed={display[name]} onClick={() => setDisplay({ ...display, [name]: !display[name] })}>
      {label}
    </button>
  );

  return (
    <div className="stage">
      <canvas
        ref={canvas}
        tabIndex={0}
        hidden={robot != null && !world}
        aria-label="The simulation. Arrow keys turn the view; Page Up and Page Down zoom."
      />
      {robot && !world && (
        <p className="blank">
          {robot.world ? "This browser has no WebGL 2, so there is no picture." : "This back end has nothing to draw."}
        </p>
      )}
      {world && (
        <div className="corner top left">
          <div className="toggles">
            {world.model.base != null && toggle("follow", "Follow")}
            {cameras.length > 0 && toggle("cameras", "Cameras")}
            {toggle("hulls", "Hulls")}
            {toggle("contacts", "Contacts")}
            <button onClick={() => drawing.recentre()}>Recentre</button>
          </div>
          {display.contacts && view && <ContactList model={world.model} contacts={view.contacts} />}
        </div>
      )}
      {world && display.cameras && (
        <div className="corner top right">
          {cameras.map(({ name, width, height }) => {
            const scale = INSET_SIDE / Math.max(width, height);
            const style = { width: Math.round(scale * width), height: Math.round(scale * height) };
            return (
              <figure key={name} data-camera={name} style={style}>
                <figcaption>{name}</figcaption>
              </figure>
            );
          })}
        </div>
      )}
      {view && robot && (
        <div className="corner bottom">
          <span className="chip">
            <b aria-label="Simulated time">{view.observation.simTime.toFixed(1)} s</b>
            <span aria-label="Real-time factor">
              {status?.paused ? "paused" : `${pace?.toFixed(2) ?? "–"}× real time`}
            </span>
            {robot.descriptor.capabilities.lockstep && <span>lockstep</span>}
          </span>
          {view.score && (
            <span className={view.score.success ? "chip success" : "chip"}>
              <b>{robot.world?.model.instruction}</b>
              <span>{view.score.success ? "done" : `reward ${figure(view.score.reward)}`}</span>
            </span>
          )}
          {world && <span className="chip hint">Drag a body to push it, the ground to orbit</span>}
        </div>
      )}
    </div>
  );
}

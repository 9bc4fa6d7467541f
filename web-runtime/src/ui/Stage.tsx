import { useEffect, useRef, useState, type CSSProperties } from "react";
import type { Camera } from "../protocol";
import { Screen } from "../scene/screen";
import { Viewport, type Display } from "../scene/viewport";
import { Clock, Legend, TaskChip } from "./Chips";
import { ContactList } from "./ContactList";
import type { Live, Page } from "./props";
import { Sticks } from "./Sticks";

const MAX_INSETS = 4;

/** The picture, and what floats over it. */
export function Stage(page: Page) {
  const { bench, devices, state } = page;
  const { robot, status, view, halts } = state;
  const live: Live | undefined = robot && status && view && { ...page, robot, status, view };
  const [viewport, setViewport] = useState<Viewport | "failed">();
  const [display, setDisplay] = useState<Display>({ follow: true, hulls: false, contacts: false, cameras: true });
  const canvas = useRef<HTMLCanvasElement>(null);
  const drawing = viewport === "failed" ? undefined : viewport;
  const hasHandle = !!robot?.arms.length && bench.mayDrive;

  useEffect(() => {
    const screen = Screen.create(canvas.current!);
    const created =
      screen && new Viewport(canvas.current!, screen, (...push) => void bench.push(...push), devices.gripper);
    setViewport(created ?? "failed");
    return () => created?.dispose();
  }, [bench, devices]);
  useEffect(() => {
    if (!drawing || !robot) return;
    drawing.setWorld(robot.world, robot.descriptor.capabilities.push);
    if (bench.view) drawing.setView(bench.view);
    return bench.watchViews((next) => bench.state.robot === robot && drawing.setView(next));
  }, [bench, drawing, robot]);
  useEffect(() => drawing?.setDisplay(display), [drawing, display]);
  useEffect(() => drawing?.setDriving(status?.owner === "manual"), [drawing, status?.owner]);
  useEffect(() => drawing?.letGo(), [drawing, halts]);
  useEffect(() => drawing?.redraw(), [drawing, hasHandle]);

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
        aria-label="The simulation. Shift and the arrow keys turn the view; Page Up and Page Down zoom."
      />
      {robot && !world && (
        <p className="blank">
          {robot.world ? "This browser has no WebGL 2, so there is no picture." : "This back end has nothing to draw."}
        </p>
      )}
      <div className="overlay">
        <div className="top">
          {world && (
            <div className="toggles">
              {world.model.base != null && toggle("follow", "Follow")}
              {cameras.length > 0 && toggle("cameras", "Cameras")}
              {toggle("hulls", "Hulls")}
              {toggle("contacts", "Contacts")}
              <button onClick={() => drawing.recentre(true)}>Recentre</button>
            </div>
          )}
          {world && !display.contacts && (
            <p className="hint">
              {hasHandle
                ? "Drag the blue ring or knob to move the gripper"
                : "Drag a body to push it, the ground to orbit"}
            </p>
          )}
          {world && display.contacts && view && <ContactList model={world.model} view={view} />}
        </div>
        {live && <Sticks {...live} />}
        {live && (
          <div className="bottom">
            <Clock {...live} />
            <TaskChip {...live} />
            <Legend {...live} />
          </div>
        )}
      </div>
      {world && display.cameras && cameras.length > 0 && <Insets cameras={cameras} />}
    </div>
  );
}

/** Frames for the viewport to draw into. The style sheet shrinks their column until all of them fit. */
function Insets({ cameras }: { cameras: Camera[] }) {
  const tallness = cameras.reduce((sum, { width, height }) => sum + height / width, 0);
  return (
    <div className="insets" style={{ "--tallness": tallness, "--count": cameras.length } as CSSProperties}>
      {cameras.map(({ name, width, height }) => (
        <figure key={name} data-camera={name} style={{ aspectRatio: width / height }}>
          <figcaption>{name}</figcaption>
        </figure>
      ))}
    </div>
  );
}

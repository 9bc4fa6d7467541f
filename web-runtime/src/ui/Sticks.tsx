import { useState, type PointerEvent } from "react";
import type { Live } from "./props";

const BASE_SPEEDS = ["x.vel", "y.vel", "theta.vel"];

/** For a touch screen: the gamepad's two sticks, where they drive a base. */
export function Sticks(live: Live) {
  const { descriptor, offer } = live.robot;
  const steered = live.status.owner === "policy" ? offer!.commands : [];
  const drivesBase =
    descriptor.gamepad.some(({ channel }) => BASE_SPEEDS.includes(channel)) ||
    steered.some(({ id }) => BASE_SPEEDS.includes(id));
  if (!drivesBase) return null;
  return (
    <div className="sticks">
      <Stick {...live} label="Drive" across={0} along={1} />
      <Stick {...live} label="Turn" across={2} />
    </div>
  );
}

/** `across` and `along` are the gamepad's axes that it stands for. */
function Stick({
  bench,
  devices,
  state,
  label,
  across,
  along,
}: Live & { label: string; across: number; along?: number }) {
  // A Stop ends the hold, however the finger moves afterwards.
  const [hold, setHold] = useState<{ x: number; y: number; halts: number }>();
  const held = hold?.halts === state.halts ? hold : undefined;

  function tilt(x: number, y: number): void {
    devices.setStick(across, x);
    if (along != null) devices.setStick(along, y);
  }

  function follow({ currentTarget, clientX, clientY }: PointerEvent): void {
    const { left, top, width, height } = currentTarget.getBoundingClientRect();
    const x = (2 * (clientX - left)) / width - 1;
    const y = along == null ? 0 : (2 * (clientY - top)) / height - 1;
    const length = Math.max(1, Math.hypot(x, y));
    setHold({ x: x / length, y: y / length, halts: bench.state.halts });
    tilt(x / length, y / length);
  }

  return (
    <div
      className={along == null ? "stick flat" : "stick"}
      aria-label={`${label} stick`}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        follow(event);
      }}
      onPointerMove={(event) => hold?.halts === bench.state.halts && follow(event)}
      onLostPointerCapture={() => {
        setHold(undefined);
        tilt(0, 0);
      }}
      onContextMenu={(event) => {
        event.preventDefault();
        event.stopPropagation();
      }}
    >
      <i style={{ translate: `${70 * (held?.x ?? 0)}% ${70 * (held?.y ?? 0)}%` }}>{label}</i>
    </div>
  );
}

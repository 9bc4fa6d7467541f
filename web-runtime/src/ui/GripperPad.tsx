import type { ReactNode } from "react";
import { GRIPPER_KEYS, gripperKeys } from "../input/bindings";
import { Cap } from "./Keys";
import type { Live } from "./props";

/** Buttons that move the gripper in space, and open and close it. Each shows its key. */
export function GripperPad({ bench, devices, state, robot: { descriptor, arms } }: Live) {
  const freeKeys = gripperKeys(descriptor);
  const jaw = descriptor.actionChannels.find(({ id }) => id === arms[state.arm]!.arm.gripper);
  const down = state.input.keys;

  const jawButton = (word: string, target: number, sign: number) => {
    const binding = descriptor.keys.find(({ channel, value }) => channel === jaw!.id && sign * value > 0);
    return (
      <button aria-label={`${word} the gripper`} onClick={() => bench.setSlider(jaw!.id, target)}>
        {binding && <Cap code={binding.key} down={down} />} {word}
      </button>
    );
  };

  return (
    <fieldset className="gripper" aria-label="Gripper" disabled={!bench.mayDrive}>
      <div className="row">
        <h2 className="grow">Move the gripper</h2>
        {arms.length > 1 &&
          arms.map(({ arm: { name } }, arm) => (
            <button
              key={name}
              aria-pressed={arm === state.arm}
              onClick={() => bench.set({ arm, halts: state.halts + 1 })}
            >
              {name}
            </button>
          ))}
      </div>
      <div className="pad">
        {GRIPPER_KEYS.map((binding) => (
          <HoldButton
            key={binding.key}
            label={`Gripper ${binding.word.toLowerCase()}`}
            onHold={(held) => devices.setRate(binding.rate, held ? binding.value : 0)}
          >
            {freeKeys.includes(binding) && <Cap code={binding.key} down={down} />} {binding.word}
          </HoldButton>
        ))}
        {jaw && jawButton("Open", jaw.max, 1)}
        {jaw && jawButton("Close", jaw.min, -1)}
      </div>
      {state.hasGamepad && (
        <label className="check detail">
          <input
            type="checkbox"
            checked={!state.gamepadMovesJoints}
            onChange={({ target }) => bench.set({ gamepadMovesJoints: !target.checked })}
          />
          The d-pad, the right stick, Y and A move the gripper
        </label>
      )}
    </fieldset>
  );
}

function HoldButton({
  label,
  onHold,
  children,
}: {
  label: string;
  onHold: (held: boolean) => void;
  children: ReactNode;
}) {
  return (
    <button
      aria-label={label}
      onPointerDown={({ currentTarget, pointerId, button }) => {
        if (button) return;
        currentTarget.setPointerCapture(pointerId);
        onHold(true);
      }}
      onLostPointerCapture={() => onHold(false)}
      onKeyDown={({ key, repeat }) => (key === "Enter" || key === " ") && !repeat && onHold(true)}
      onKeyUp={() => onHold(false)}
      onBlur={() => onHold(false)}
      onContextMenu={(event) => {
        // A long touch is a hold, and no call for a menu.
        event.preventDefault();
        event.stopPropagation();
      }}
    >
      {children}
    </button>
  );
}

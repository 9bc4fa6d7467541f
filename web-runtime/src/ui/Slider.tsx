import { useEffect, useState, type ReactNode } from "react";
import { figure, unitOf } from "./text";

const CATCH_UP = 400; // ms

interface Props {
  name: string;
  range: { min: number; max: number; unit: string };
  /** Where the thumb is while nobody holds it. */
  value: number;
  measured?: number;
  disabled: boolean;
  /** Null when it is let go. */
  onMove: (value: number | null) => void;
  children?: ReactNode;
}

export function Slider({ name, range: { min, max, unit }, value, measured, disabled, onMove, children }: Props) {
  // `value` lags behind the hand, so the thumb stays where it was put for a moment after it is let go.
  const [hand, setHand] = useState<{ at: number; held: boolean }>();
  useEffect(() => {
    if (!hand || hand.held) return;
    const timer = setTimeout(setHand, CATCH_UP, undefined);
    return () => clearTimeout(timer);
  }, [hand]);
  if (hand && disabled) setHand(undefined);

  function letGo(): void {
    if (!hand?.held) return;
    setHand({ ...hand, held: false });
    onMove(null);
  }

  const share = measured == null ? null : Math.min(Math.max((measured - min) / (max - min), 0), 1);
  return (
    <div className="slider">
      <span className="name" title={name}>
        {name}
      </span>
      <span className="value">
        {figure(measured ?? value)} <small>{unitOf(unit)}</small>
      </span>
      <span className="keys">{children}</span>
      <span className="track">
        <input
          type="range"
          aria-label={name}
          step="any"
          {...{ min, max, disabled }}
          value={hand?.at ?? value}
          onChange={({ target }) => {
            const at = Math.min(Math.max(target.valueAsNumber, min), max);
            setHand({ at, held: true });
            onMove(at);
          }}
          onPointerUp={letGo}
          onPointerCancel={letGo}
          onKeyUp={letGo}
          onBlur={letGo}
        />
        {share != null && <i style={{ left: `calc(6px + (100% - 12px) * ${share})` }} />}
      </span>
    </div>
  );
}

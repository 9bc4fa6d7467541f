import { useEffect, useRef, useState, type PointerEvent, type ReactNode } from "react";
import { Name } from "./Name";
import { figure, unitOf } from "./text";

const CATCH_UP = 400; // ms
/** A finger moves the slider once it has gone this far sideways, in px. Until then it may be scrolling. */
const TOUCH_SLOP = 10;
const SLIDER_KEYS = /^(Arrow|Page|Home|End)/;

interface Props {
  name: string;
  range: { min: number; max: number; unit: string };
  /** Where the thumb is while nobody holds it. */
  value: number;
  measured?: number;
  disabled: boolean;
  /** Counts the Stops. After one, a slider that was held moves nothing until it is taken hold of again. */
  halts?: () => number;
  /** Null when it is let go. */
  onMove: (value: number | null) => void;
  children?: ReactNode;
}

export function Slider({ name, range, value, measured, disabled, halts = () => 0, onMove, children }: Props) {
  const { min, max, unit } = range;
  // `value` lags behind the hand, so the thumb stays where it was put for a moment after it is let go.
  const [hand, setHand] = useState<{ at: number; held: boolean; halts: number }>();
  /** Set from a press to its release. */
  const haltsAtPress = useRef<number>(undefined);
  /** A finger moves the thumb from where it was, by as far as it slides. It does not make the thumb jump to it. */
  const touch = useRef<{ x: number; from: number; sliding: boolean }>(undefined);
  useEffect(() => {
    if (!hand || hand.held) return;
    const timer = setTimeout(setHand, CATCH_UP, undefined);
    return () => clearTimeout(timer);
  }, [hand]);
  if (hand && (disabled || hand.halts !== halts())) setHand(undefined);

  function moveTo(wanted: number): void {
    if ((haltsAtPress.current ?? halts()) !== halts()) return;
    const at = Math.min(Math.max(wanted, min), max);
    setHand({ at, held: true, halts: halts() });
    onMove(at);
  }

  function press({ pointerType, clientX }: PointerEvent): void {
    haltsAtPress.current = halts();
    touch.current = pointerType === "touch" ? { x: clientX, from: hand?.at ?? value, sliding: false } : undefined;
  }

  function slide({ pointerType, clientX, currentTarget }: PointerEvent): void {
    const finger = touch.current;
    if (!finger || pointerType !== "touch" || disabled) return;
    if (finger.sliding) moveTo(finger.from + ((max - min) * (clientX - finger.x)) / currentTarget.clientWidth);
    else if (Math.abs(clientX - finger.x) > TOUCH_SLOP) touch.current = { ...finger, x: clientX, sliding: true };
  }

  function letGo(): void {
    haltsAtPress.current = undefined;
    if (!hand?.held) return;
    setHand({ ...hand, held: false });
    onMove(null);
  }

  const share = measured == null ? null : Math.min(Math.max((measured - min) / (max - min), 0), 1);
  return (
    <div className="slider">
      <Name id={name} />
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
          onChange={({ target }) => touch.current ?? moveTo(target.valueAsNumber)}
          onPointerDown={press}
          onPointerMove={slide}
          onPointerUp={letGo}
          onPointerCancel={letGo}
          onKeyDown={({ key, repeat }) => {
            if (!SLIDER_KEYS.test(key) || repeat) return;
            touch.current = undefined;
            haltsAtPress.current = halts();
          }}
          onKeyUp={({ key }) => SLIDER_KEYS.test(key) && letGo()}
          onBlur={letGo}
        />
        {share != null && <i style={{ left: `calc(6px + (100% - 12px) * ${share})` }} />}
      </span>
    </div>
  );
}

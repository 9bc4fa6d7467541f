import type { KeyBinding } from "../protocol";
import type { State } from "../state";
import { keyCap } from "./text";

/** What less and more of a base's speed mean. */
const WORDS = new Map([
  ["x.vel", ["back", "forward"]],
  ["y.vel", ["right", "left"]],
  ["theta.vel", ["turn right", "turn left"]],
]);

/** A key, lit while it is among those that are `down`. */
export function Cap({ code, down, title }: { code: string; down: string[]; title?: string }) {
  return (
    <kbd className={down.includes(code) ? "down" : undefined} title={title}>
      {keyCap(code)}
    </kbd>
  );
}

/** The keys of one channel: the one that lowers it first, as on its slider. */
export function KeyCaps({ keys, channel, down }: { keys: KeyBinding[]; channel: string; down: string[] }) {
  return keys
    .filter((binding) => binding.channel === channel)
    .sort((a, b) => a.value - b.value)
    .map(({ key, value }) => <Cap key={key} code={key} down={down} title={value < 0 ? "less" : "more"} />);
}

/** The base's keys in words, or `all` keys, and the keys that stop. */
export function KeyHelp({ keys, state, all = false }: { keys: KeyBinding[]; state: State; all?: boolean }) {
  return (
    <p className="help">
      {keys
        .filter(({ channel }) => all || WORDS.has(channel))
        .map(({ key, channel, value }, index) => (
          <span key={index}>
            <Cap code={key} down={state.input.keys} /> {WORDS.get(channel)?.[+(value > 0)] ?? channel}
          </span>
        ))}
      <span>
        <kbd>Esc</kbd> stop
      </span>
    </p>
  );
}

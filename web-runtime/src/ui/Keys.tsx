import type { KeyBinding } from "../protocol";
import { keyCap } from "./text";

/** What less and more of a base's speed mean. */
const WORDS = new Map([
  ["x.vel", ["back", "forward"]],
  ["y.vel", ["right", "left"]],
  ["theta.vel", ["turn right", "turn left"]],
]);

interface Props {
  keys: KeyBinding[];
  down: string[];
}

function Cap({ binding: { key, value }, down }: { binding: KeyBinding; down: string[] }) {
  return (
    <kbd className={down.includes(key) ? "down" : undefined} title={value < 0 ? "less" : "more"}>
      {keyCap(key)}
    </kbd>
  );
}

/** The keys of one channel: the one that lowers it first, as on its slider. */
export function KeyCaps({ keys, channel, down }: Props & { channel: string }) {
  return keys
    .filter((binding) => binding.channel === channel)
    .sort((a, b) => a.value - b.value)
    .map((binding) => <Cap key={binding.key} binding={binding} down={down} />);
}

/** The base's keys in words, or `all` keys, and Stop. */
export function KeyHelp({ keys, down, all = false }: Props & { all?: boolean }) {
  return (
    <p className="help">
      {keys
        .filter(({ channel }) => all || WORDS.has(channel))
        .map((binding, index) => (
          <span key={index}>
            <Cap binding={binding} down={down} />{" "}
            {WORDS.get(binding.channel)?.[+(binding.value > 0)] ?? binding.channel}
          </span>
        ))}
      <span>
        <kbd>Space</kbd> <kbd>Esc</kbd> stop
      </span>
    </p>
  );
}

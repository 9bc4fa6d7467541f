/** The keyboard and the gamepad. */
import type { Input } from "./protocol";
import type { Workbench } from "./workbench";

const POLL = 1000 / 30; // ms
/** Input that is not repeated counts as let go, which covers a frozen page. */
const REPEAT = 100; // ms

function isTyping(target: EventTarget | null): boolean {
  return target instanceof Element && target.matches("textarea, input:is([type=text], [type=number], [type=password])");
}

function readGamepad(): Pick<Input, "axes" | "buttons"> {
  const pad = document.hasFocus() ? navigator.getGamepads().find((candidate) => candidate?.connected) : undefined;
  // Rounding keeps a stick's jitter off the socket.
  const tidy = (value: number) => Math.max(-1, Math.min(1, Math.round(100 * value) / 100));
  return {
    axes: pad?.axes.slice(0, 16).map(tidy) ?? [],
    buttons: pad?.buttons.slice(0, 32).map(({ value }) => tidy(value)) ?? [],
  };
}

export function watchInput(bench: Workbench): void {
  const keys = new Set<string>();
  let sent = "";
  let poll: number | undefined;
  let repeat: number | undefined;
  // Space presses the control that Tab has reached. After a click or a drive key it is Stop, wherever the focus is.
  let tabbing = false;

  function report(repeating = false): void {
    const input = { keys: [...keys].slice(0, 64), ...(poll ? readGamepad() : { axes: [], buttons: [] }) };
    const text = JSON.stringify(input);
    if (text === sent && !repeating) return;
    sent = text;
    bench.setInput(input);
    clearTimeout(repeat);
    if (keys.size || [...input.axes, ...input.buttons].some(Boolean)) repeat = window.setTimeout(report, REPEAT, true);
  }

  function releaseAll(): void {
    keys.clear();
    report();
  }

  function isBound(code: string): boolean {
    const { robot } = bench.state;
    return [...(robot?.descriptor.keys ?? []), ...(robot?.offer?.keys ?? [])].some(({ key }) => key === code);
  }

  addEventListener("keydown", (event) => {
    const { code, target } = event;
    const spaceIsTaken =
      isTyping(target) || (tabbing && target instanceof Element && target.matches("button, input, select, summary"));
    if (code === "Escape" || (code === "Space" && !spaceIsTaken)) {
      event.preventDefault();
      releaseAll();
      if (!event.repeat) void bench.call({ op: "stop" });
    } else if (code === "Tab") {
      tabbing = true;
    } else if (event.ctrlKey || event.metaKey || event.altKey) {
      // A shortcut of the browser's can swallow the release of the keys that are down.
      releaseAll();
    } else if (code && !isTyping(target)) {
      if (isBound(code)) {
        // Or a letter would also pick from a list that has the focus.
        event.preventDefault();
        tabbing = false;
      }
      if (!event.repeat) keys.add(code);
      report();
    }
  });
  addEventListener("keyup", (event) => {
    if (event.code === "Space" && !tabbing && !isTyping(event.target)) event.preventDefault();
    keys.delete(event.code);
    report();
  });
  addEventListener("pointerdown", () => (tabbing = false), { capture: true });
  for (const loss of ["blur", "contextmenu", "visibilitychange"]) addEventListener(loss, releaseAll);
  addEventListener("gamepadconnected", () => (poll ??= window.setInterval(report, POLL)));
}

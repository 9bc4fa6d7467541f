/** Decides whom a key is for: Stop, the robot, or the control that has the focus. */
import type { Workbench } from "../workbench";
import { gripperKeys } from "./bindings";
import type { Devices } from "./devices";

/** What takes every key but Esc. The header's lists take no letters, since a letter would load another model. */
const TYPED_INTO =
  "textarea, [contenteditable], input:is([type=text], [type=number], [type=password]), select:not(header *)";
const CONTROLS = "button, input, summary";

export function watchKeyboard(bench: Workbench, devices: Devices): void {
  // Space and the arrows work the control that Tab has reached. After a click or a drive key they are the robot's.
  let tabbing = false;
  let escapeIsDown = false;

  const focusIsOn = (selector: string) => document.activeElement?.matches(selector) ?? false;
  const spaceStops = () => !focusIsOn(`${TYPED_INTO}, select`) && !(tabbing && focusIsOn(CONTROLS));

  function update(isTabbing = tabbing): void {
    tabbing = isTabbing;
    if (spaceStops() !== bench.state.spaceStops) bench.set({ spaceStops: spaceStops() });
  }

  function isBound(code: string): boolean {
    const { robot } = bench.state;
    if (!robot) return false;
    const { descriptor, offer, arms } = robot;
    const bindings = [...descriptor.keys, ...(offer?.keys ?? []), ...(arms.length ? gripperKeys(descriptor) : [])];
    return bindings.some(({ key }) => key === code);
  }

  function press(event: KeyboardEvent): void {
    const { code } = event;
    const isArrow = code.startsWith("Arrow");
    if (code === "Escape") {
      escapeIsDown = true;
      if (!event.repeat) void bench.call({ op: "stop" });
    } else if (code === "Space") {
      if (!spaceStops()) return;
      event.preventDefault();
      if (!event.repeat) void bench.call({ op: "stop" });
    } else if (code === "Tab") {
      update(true);
    } else if (event.ctrlKey || event.metaKey || event.altKey) {
      // A shortcut of the browser's can swallow the release of the keys that are down.
      devices.releaseAll();
    } else if (code && !focusIsOn(TYPED_INTO) && !(isArrow && (event.shiftKey || (tabbing && focusIsOn(CONTROLS))))) {
      if (isBound(code)) {
        event.preventDefault();
        update(false);
      }
      if (!event.repeat) devices.setKey(code, true);
    }
  }

  function release(event: KeyboardEvent): void {
    if (event.code === "Escape") {
      // An open list keeps the press to itself, and the page hears only the release.
      if (!escapeIsDown) void bench.call({ op: "stop" });
      escapeIsDown = false;
    }
    if (event.code === "Space" && spaceStops()) event.preventDefault();
    devices.setKey(event.code, false);
  }

  // On the way down, so that nothing on the page can keep a key from Stop.
  addEventListener("keydown", press, { capture: true });
  addEventListener("keyup", release, { capture: true });
  addEventListener("pointerdown", () => update(false), { capture: true });
  addEventListener("blur", () => (escapeIsDown = false));
  // After the event, when the focus has settled and React is not in the middle of removing what had it.
  for (const type of ["focusin", "focusout"]) addEventListener(type, () => setTimeout(update));
}

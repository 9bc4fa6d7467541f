/** How many physics steps make one control step: `simrobot.timing` for the tab. */
export const CONTROL_RATE = 30; // Hz

/** The physics steps of the control step that starts at `simTime`, at least one. Times are in s. */
export function substepsAt(simTime: number, timestep: number, rate = CONTROL_RATE): number {
  const step = Math.round(simTime * rate);
  const perStep = 1 / (rate * timestep);
  return Math.max(1, Math.round((step + 1) * perStep) - Math.round(step * perStep));
}

import type { Status, View } from "../protocol";
import type { Robot, State, Workbench } from "../workbench";

/** What each part of the page gets once a robot is there. */
export interface Live {
  bench: Workbench;
  state: State;
  robot: Robot;
  status: Status;
  view: View;
}

import type { Devices } from "../input/devices";
import type { Status, View } from "../protocol";
import type { Robot, State } from "../state";
import type { Workbench } from "../workbench";

/** What any part of the page may get. */
export interface Page {
  bench: Workbench;
  devices: Devices;
  state: State;
}

/** And what it gets once a robot is there. */
export interface Live extends Page {
  robot: Robot;
  status: Status;
  view: View;
}

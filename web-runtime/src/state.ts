/** All that the page shows. */
import type { Chain } from "./input/kinematics";
import type { BackendEvent, Offer } from "./link/backend";
import type { Kind } from "./link/messages";
import { NO_INPUT } from "./link/steer";
import type { Catalog, Descriptor, Input, Score, Status, View } from "./protocol";
import type { Draft } from "./saving";
import type { World } from "./scene/world";
import type { Telemetry } from "./telemetry";
import type { Upload } from "./upload";

export interface Robot {
  descriptor: Descriptor;
  world: World | null;
  /** The arms whose grippers the person can move in space. */
  arms: Chain[];
  offer: Offer | undefined;
  telemetry: Telemetry;
}
export type Output = Extract<BackendEvent, { type: "output" }>;

export interface State {
  kind?: Kind;
  catalog?: Catalog;
  /** It outlives the connection, so that its samples can still be seen and saved. */
  robot?: Robot;
  /** The samples of the robot before, if they were not saved. */
  earlier?: Telemetry;
  /** The files that the robot came from, if this page uploaded them. */
  upload?: Upload;
  status?: Status;
  view?: View;
  score?: Score;
  pace: number | null;

  input: Input;
  /** A teleoperator reads the keys. */
  inputRead: boolean;
  /** The owner `manual` is another page, or the terminal. */
  drivenElsewhere: boolean;
  /** Counts what has ended the person's driving: Stop, Pause, Reset, a new model. What was held then is let go. */
  halts: number;
  /** Space is Stop, and not the focused control's. */
  spaceStops: boolean;
  hasGamepad: boolean;
  gamepadMovesJoints: boolean;
  /** The place in `robot.arms` of the arm that moves. */
  arm: number;

  draft?: Draft;
  output: Output[];
  /** A program is about to run. */
  starting: boolean;
  /** The long job in progress. */
  busy?: string;
  notice?: string;
  /** What the importer says of a model that loaded all the same. */
  warnings: string[];
  /** Why there is no simulation. Reconnecting cannot help where it `needsToken`. */
  closed?: { reason: string; needsToken: boolean };
}

export const START: State = {
  pace: null,
  input: NO_INPUT,
  inputRead: false,
  drivenElsewhere: false,
  halts: 0,
  spaceStops: true,
  hasGamepad: false,
  gamepadMovesJoints: false,
  arm: 0,
  output: [],
  starting: false,
  warnings: [],
};

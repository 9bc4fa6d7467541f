// Generated from schemas/ by `npm run types`. Change the pydantic models, not this file.

export type JsonValue = unknown;
export type FromPage = Request | InputUpdate;
export type FromTab = Reply | Failure | Beat | StartQuery | ScoreQuery | InputUpdate;
export type ToPage = Result | Failure | RobotUpdate | StatusUpdate | ViewUpdate;
export type ToTab = Relay | Computed | Failure | Teleoperated | Notice;
export type SimrobotProtocolVersion1 = unknown;

export interface Schemas {}
/**
 * On a stop, or when an action leaves it out, it goes to zero or holds a position.
 *
 * A `hold` channel is measured by the observation channel of its id.
 */
export interface ActionChannel {
  id: string;
  unit: string;
  mode: "position" | "velocity" | "effort" | "value";
  min: number;
  max: number;
  stop: "zero" | "hold";
}
/**
 * ctrl = offset + Σ gain × action channel. `terms` maps channel ids to gains.
 *
 * `input` counts from 0 through the controls of an actuator that has several, such as MuJoCo's `pid`.
 */
export interface ActuatorMap {
  name: string;
  terms: {
    [k: string]: number;
  };
  offset: number;
  input: number;
}
/**
 * An arm, for whatever moves a gripper in space: the expert, the page and the teleoperators.
 *
 * `joints` are its position channels, from the base to the wrist. `gripper` is the channel that is shut at its
 * minimum and open at its maximum. `site` marks the grasp point: its X axis runs along the fingers, and its Z axis
 * from the fixed finger to the moving one. In a model file it may name a body, such as a URDF's empty tool link.
 */
export interface Arm {
  name: string;
  /**
   * @minItems 1
   */
  joints: string[];
  gripper?: string | null;
  site: string;
}
/**
 * Like a key, scaled by an axis of the standard gamepad layout.
 *
 * 0 to 3 are the sticks. The others are pairs of buttons, plus and minus: 4 d-pad right and left, 5 d-pad down and up,
 * 6 right and left bumper, 7 right and left trigger, 8 B and X, 9 A and Y.
 */
export interface AxisBinding {
  axis: number;
  channel: string;
  value: number;
}
export interface Camera {
  name: string;
  width: number;
  height: number;
}
/**
 * What the profile takes for granted about a joint. A model that differs is refused.
 *
 * `axis` is in the frame of the joint's body. `actuator` drives this joint directly, through `gear`.
 */
export interface Joint {
  name: string;
  type: "hinge" | "slide";
  /**
   * @minItems 3
   * @maxItems 3
   */
  axis: number[];
  actuator?: string | null;
  gear: number;
}
/**
 * While the key is down, a `zero` channel gets `value` and a `hold` channel moves by `value` each second.
 *
 * `key` is a `KeyboardEvent.code`, such as `KeyW`.
 */
export interface KeyBinding {
  key: string;
  channel: string;
  value: number;
}
/**
 * Where a user's own model is, relative to the profile. `floating` frees a URDF's base.
 *
 * Without `selfCollision` its links pass through each other. With `decompose` its concave meshes collide as drawn.
 */
export interface ModelFile {
  path: string;
  floating: boolean;
  selfCollision: boolean;
  decompose: boolean;
}
/**
 * When any of these actuators would pass ±limit, all the channels that feed them shrink by one factor.
 */
export interface Saturation {
  /**
   * @minItems 1
   */
  actuators: string[];
  limit: number;
}
/**
 * value = offset + Σ gain × sensor[index].
 */
export interface SensedChannel {
  id: string;
  unit: string;
  mode: "position" | "velocity" | "effort" | "value";
  min?: number | null;
  max?: number | null;
  terms: SensorTerm[];
  offset: number;
}
/**
 * With a `step`, the sensor is read as an encoder reads it: to the nearest multiple of that.
 */
export interface SensorTerm {
  sensor: string;
  index: number;
  gain: number;
  step: number;
}
/**
 * Pictures give the body this colour while the observation channel is above one half.
 *
 * With a `switch`, the height of the body of that name is read in the channel's place. A task's colours work so.
 */
export interface Tint {
  channel: string;
  switch?: string | null;
  body: string;
  /**
   * @minItems 4
   * @maxItems 4
   */
  rgba: number[];
}
/**
 * A robot as data.
 *
 * `commands` are the action channels while a controller is in the loop. `base` is the body that the page follows
 * and pushes. A reset goes to the `keyframe`. `parameters` is for the robot's own package; interpreters ignore it.
 */
export interface Profile {
  formatVersion: 1;
  id: string;
  version: number;
  model?: ModelFile | null;
  base?: string | null;
  keyframe?: string | null;
  actions: ActionChannel[];
  actuators: ActuatorMap[];
  joints: Joint[];
  saturation: Saturation[];
  observations: SensedChannel[];
  commands: ActionChannel[];
  arms: Arm[];
  cameras: Camera[];
  keys: KeyBinding[];
  gamepad: AxisBinding[];
  tints: Tint[];
  parameters: {
    [k: string]: JsonValue;
  };
}
/**
 * Gives an `ActionResult`.
 */
export interface Act {
  op: "act";
  action: Action;
}
export interface Action {
  sessionId: string;
  modelEpoch: number;
  leaseId: string;
  values: {
    [k: string]: number;
  };
  protocolVersion: 1;
  actionSeq: number;
}
/**
 * The accepted targets, sent after the physics step that applied them.
 */
export interface ActionResult {
  sessionId: string;
  modelEpoch: number;
  leaseId: string;
  values: {
    [k: string]: number;
  };
  actionSeq: number;
  simTime: number;
}
/**
 * While its channel is at `zero`, the joint is at `anchor`. It turns or slides by `gain` for each unit more.
 */
export interface ArmJoint {
  channel: string;
  slides: boolean;
  anchor: number[];
  axis: number[];
  zero: number;
  gain: number;
}
/**
 * A tab that connects again names the session that it still has, and is then not loaded anew.
 */
export interface Auth {
  type: "auth";
  token: string;
  sessionId?: string | null;
}
/**
 * Sent five times a second, and when the status changes. `clock` is the tab's, in s.
 */
export interface Beat {
  type: "beat";
  clock: number;
  status: Status | null;
  report: TabReport;
}
/**
 * Who is in control. `reason` says why the last lease ended; `fault`, why nothing runs until a reset.
 */
export interface Status {
  sessionId: string;
  modelEpoch: number;
  owner: ("manual" | "python" | "policy" | "expert" | "external") | null;
  grant: "none" | "once" | "lasting";
  paused: boolean;
  reason: string | null;
  fault: string | null;
}
/**
 * The size of MuJoCo's WASM memory, and how many turns of the clock ran out of time with steps still due.
 */
export interface TabReport {
  heapBytes: number;
  turnsOverBudget: number;
}
/**
 * `lockstep`: time moves only by `POST /step`. `training`: lockstep and a task. `view`: the page can draw it.
 *
 * `depth`, `segmentation` and `highQuality` are what `GET /frames` can give beyond plain colour.
 */
export interface Capabilities {
  lockstep: boolean;
  cameras: boolean;
  training: boolean;
  task: boolean;
  view: boolean;
  push: boolean;
  pose: boolean;
  depth: boolean;
  segmentation: boolean;
  highQuality: boolean;
}
/**
 * Gives frames, in the binary form of `simrobot.protocol.frames`.
 *
 * `depth` and `segmentation` name some of the `cameras`.
 */
export interface Capture {
  op: "capture";
  /**
   * @minItems 1
   * @maxItems 256
   */
  cameras: Camera[];
  /**
   * @maxItems 256
   */
  depth: string[];
  /**
   * @maxItems 256
   */
  segmentation: string[];
  quality: "fast" | "high";
}
/**
 * The registered robots that this bridge can serve, and the scenes that any MuJoCo robot can stand in.
 */
export interface Catalog {
  robots: CatalogRobot[];
  scenes: CatalogScene[];
}
/**
 * The page opens the robot under its `preferredController`.
 */
export interface CatalogRobot {
  name: string;
  summary: string;
  tasks: string[];
  controllers: string[];
  preferredController?: string | null;
}
export interface CatalogScene {
  name: string;
  summary: string;
}
/**
 * One scalar. The unit is SI (`rad`, `rad/s`, `m`, `m/s`, `N`, `N*m`), `ratio` (0 to 1) or `1`.
 */
export interface Channel {
  id: string;
  unit: string;
  mode: "position" | "velocity" | "effort" | "value";
  min?: number | null;
  max?: number | null;
}
/**
 * A registered robot to serve. With no `scene`, it stands in its task's, or else in its own.
 */
export interface Choice {
  robot: string;
  scene?: string | null;
  task?: string | null;
  controller?: string | null;
}
/**
 * Gives an `Identity`. Only `external` needs a grant; the other owners are the operator's own.
 */
export interface Claim {
  op: "claim";
  owner: "manual" | "python" | "policy" | "expert" | "external";
  request: LeaseRequest;
}
export interface LeaseRequest {
  sessionId: string;
  modelEpoch: number;
  modelFingerprint: string;
}
/**
 * The answer to a query.
 */
export interface Computed {
  type: "computed";
  id: number;
  result: Score | number[];
}
/**
 * `instruction` is the sentence of this episode.
 */
export interface Score {
  instruction: string;
  reward: number;
  success: boolean;
}
/**
 * Two geoms that touch, by their ids, and the normal force between them in N.
 */
export interface Contact {
  geoms: number[];
  force: number;
}
/**
 * What a robot is. `timestep` is the length of one substep in s; `frame` is X forward, Y left, Z up.
 */
export interface Descriptor {
  protocolVersion: 1;
  profileId: string;
  profileVersion: number;
  modelFingerprint: string;
  frame: "x-forward-y-left-z-up";
  timestep: number;
  actionChannels: ActionChannel[];
  observationChannels: Channel[];
  taskChannels: Channel[];
  scene?: string | null;
  task?: string | null;
  controller?: string | null;
  cameras: Camera[];
  keys: KeyBinding[];
  gamepad: AxisBinding[];
  capabilities: Capabilities;
}
/**
 * A loaded model is a session, and each reset starts a new epoch of it.
 */
export interface Epoch {
  sessionId: string;
  modelEpoch: number;
}
export interface ErrorBody {
  error: ErrorDetail;
}
export interface ErrorDetail {
  code:
    | "INVALID_MESSAGE"
    | "INCOMPATIBLE_MODEL"
    | "UNSUPPORTED"
    | "UNAUTHORIZED"
    | "CONFLICT"
    | "STALE"
    | "PAUSED"
    | "TIMEOUT"
    | "SUPERSEDED"
    | "DISCONNECTED";
  message: string;
}
/**
 * `id` is null when the message could not be read, or the token is wrong.
 */
export interface Failure {
  type: "error";
  id: number | null;
  error: ErrorDetail;
}
/**
 * Goes before the pixels of `GET /frames`: see `simrobot.protocol.frames`.
 *
 * `depth` and `segmentation` name the cameras that have them. `intrinsics` comes with depth, and `labels`, which
 * names each id, with segmentation.
 */
export interface FramesHeader {
  observation: Observation;
  cameras: Camera[];
  depth: string[];
  segmentation: string[];
  intrinsics: {
    [k: string]: Intrinsics;
  };
  labels: string[];
}
/**
 * Measured `values`, and the `targets` in force.
 *
 * `appliedActionSeq` is 0 until the current or last lease's first action.
 */
export interface Observation {
  sessionId: string;
  modelEpoch: number;
  protocolVersion: 1;
  sequence: number;
  simTime: number;
  appliedActionSeq: number;
  paused: boolean;
  values: {
    [k: string]: number;
  };
  targets: {
    [k: string]: number;
  };
}
/**
 * A camera in OpenCV's model, in px, for pictures of this size. (0, 0) is the middle of the top left pixel.
 *
 * `distortion` is k1, k2, p1, p2, and then perhaps k3 to k6.
 */
export interface Intrinsics {
  width: number;
  height: number;
  fx: number;
  fy: number;
  cx: number;
  cy: number;
  distortion?: number[] | null;
}
export interface Request {
  type: "request";
  id: number;
  call: Observe | Claim | Release | Act | Step | Reset | Capture | Halt | Suspend | Play | SetGrant | Push;
}
/**
 * Gives an `Observation`.
 */
export interface Observe {
  op: "observe";
}
export interface Release {
  op: "release";
  leaseId: string;
}
/**
 * Gives a `StepResult`.
 */
export interface Step {
  op: "step";
  request: StepRequest;
}
/**
 * With no `substeps`, it is one control step of `rate` a second (30 if left out), as `simrobot.timing` counts.
 */
export interface StepRequest {
  sessionId: string;
  modelEpoch: number;
  leaseId: string;
  values: {
    [k: string]: number;
  };
  protocolVersion: 1;
  actionSeq: number;
  substeps?: number | null;
  rate?: number | null;
}
/**
 * Gives the new epoch's first `Observation`. The operator's reset has no lease.
 *
 * `pose` is the operator's too: joint positions by joint name, for a model with the capability `pose`.
 */
export interface Reset {
  op: "reset";
  leaseId?: string | null;
  seed?: number | null;
  pose?: {
    [k: string]: number;
  } | null;
}
/**
 * The operator ends the lease, withdraws the grant and pauses the simulation.
 */
export interface Halt {
  op: "stop" | "pause";
}
/**
 * Another model is about to be loaded: the lease and the grant end, and the simulation pauses.
 */
export interface Suspend {
  op: "suspend";
}
/**
 * The operator lets the simulation run with no owner, on the targets of a stop.
 */
export interface Play {
  op: "play";
}
/**
 * `none` also ends an external lease.
 */
export interface SetGrant {
  op: "grant";
  grant: "none" | "once" | "lasting";
}
/**
 * A world-frame force in N on a body's centre of mass, for `duration` simulated seconds. It replaces the last.
 */
export interface Push {
  op: "push";
  body: number;
  /**
   * @minItems 3
   * @maxItems 3
   */
  force: number[];
  duration: number;
}
/**
 * Sent on each change, and every 100 ms while anything is held down.
 */
export interface InputUpdate {
  type: "input";
  input: Input;
}
/**
 * What the person at the page holds down: `KeyboardEvent.code`s, and the standard gamepad layout.
 */
export interface Input {
  /**
   * @maxItems 64
   */
  keys: string[];
  /**
   * @maxItems 16
   */
  axes: number[];
  /**
   * @maxItems 32
   */
  buttons: number[];
}
export interface Reply {
  type: "reply";
  id: number;
  result: Observation | ActionResult | Identity | StepResult | TaskSample | null;
}
/**
 * A lease. In the reply to a claim, `values` are the targets that the runtime holds.
 */
export interface Identity {
  sessionId: string;
  modelEpoch: number;
  leaseId: string;
  values: {
    [k: string]: number;
  };
}
export interface StepResult {
  result: ActionResult;
  observation: Observation;
}
/**
 * The task channels in order, with the observation of the same instant.
 */
export interface TaskSample {
  observation: Observation;
  channels: number[];
}
/**
 * Asks for a start state. Joints that a `pose` leaves out stay as in `qpos`.
 */
export interface StartQuery {
  type: "start";
  id: number;
  seed: number | null;
  pose: {
    [k: string]: number;
  } | null;
  qpos: number[];
}
export interface ScoreQuery {
  type: "score";
  id: number;
  sample: TaskSample;
}
/**
 * `ready` is false while a browser back end waits for its tab.
 */
export interface Health {
  protocolVersion: 1;
  backend: "native" | "browser";
  ready: boolean;
  profileId: string;
}
/**
 * `ambient` comes from all round and `headlight` from the camera, as red, green and blue. `sky` is a texture.
 */
export interface Lighting {
  ambient: number[];
  headlight: number[];
  lights: SceneLight[];
  sky: number | null;
}
/**
 * In the world's frame. A lamp has a `pos`, which a sun lacks. `cutoff` is half a spot's cone, in degrees.
 */
export interface SceneLight {
  pos: number[] | null;
  direction: number[];
  rgb: number[];
  cutoff: number | null;
}
/**
 * Replaces the tab's simulation with a new session, or fails and leaves it standing.
 */
export interface Load {
  op: "load";
  manifest: Manifest;
}
/**
 * A robot for a tab, beside the files `model.mjb`, `profile.json` and `scene.bin`.
 *
 * The descriptor's controller is `controller.onnx`, and `policies[i]` is `policy-i.onnx`. Each of `starts` is an
 * `mjSTATE_INTEGRATION`: a session begins in the first, and a static site's resets take them in turn.
 */
export interface Manifest {
  formatVersion: 1;
  descriptor: Descriptor;
  taskChannels: SensedChannel[];
  starts: number[][];
  policies: string[];
}
/**
 * For the person at the tab.
 */
export interface Notice {
  type: "notice";
  message: string;
}
/**
 * The tab refuses the call if its own clock, as in `Beat`, has passed `notAfter`.
 */
export interface Relay {
  type: "relay";
  id: number;
  notAfter: number | null;
  call:
    | (Observe | Claim | Release | Act | Step | Reset | Capture | Halt | Suspend | Play | SetGrant | Push)
    | Load
    | SampleTask;
}
/**
 * Gives a `TaskSample`.
 */
export interface SampleTask {
  op: "sample";
}
export interface ResetRequest {
  seed?: number | null;
}
export interface Result {
  type: "result";
  id: number;
  result: Observation | ActionResult | Identity | StepResult | null;
}
/**
 * The first message after `Auth`, and again for each new model.
 */
export interface RobotUpdate {
  type: "robot";
  descriptor: Descriptor;
}
/**
 * On the wire: a little-endian uint32 length, that much JSON, then the bytes of the spans.
 *
 * Bodies, geoms and cameras are in the model's order. Sites are left out, as they are from a native camera's pictures.
 * `sentences` are the task's for a tab's start states, in their order: a static site has no score to tell them.
 */
export interface Scene {
  formatVersion: 1;
  bodies: SceneBody[];
  geoms: SceneGeom[];
  meshes: SceneMesh[];
  textures: SceneTexture[];
  joints: SceneJoint[];
  cameras: SceneCamera[];
  base: number | null;
  tints: Tint[];
  lighting: Lighting;
  arms: SceneArm[];
  sentences: string[];
  hasExpert: boolean;
}
/**
 * `mass` is that of the whole tree which the body moves with, in kg: 0 where it is fixed to the world.
 *
 * An `object` is anything but the robot that can move or be placed. The rest is `scenery`.
 */
export interface SceneBody {
  name: string;
  mass: number;
  role: "robot" | "object" | "scenery";
}
/**
 * In its body's frame, with MuJoCo's `size`. `emission`, `repeat` and `uniform` are its material's.
 */
export interface SceneGeom {
  name: string;
  body: number;
  shape: "plane" | "sphere" | "capsule" | "ellipsoid" | "cylinder" | "box" | "mesh";
  size: number[];
  pos: number[];
  quat: number[];
  rgba: number[];
  mesh: number | null;
  texture: number | null;
  repeat: number[];
  uniform: boolean;
  emission: number;
  visible: boolean;
  collides: boolean;
}
/**
 * float32 `vertices` and `uv`; uint32 triangles of the surface, and of the convex hull that collides for it.
 */
export interface SceneMesh {
  vertices: Span;
  faces: Span;
  hull: Span | null;
  uv: Span | null;
}
/**
 * `length` bytes, `offset` bytes after the scene's JSON.
 */
export interface Span {
  offset: number;
  length: number;
}
/**
 * 8-bit RGBA, top row first. A `cube` has six pictures of this size in a row: +X, -X, +Y, -Y, +Z and -Z.
 */
export interface SceneTexture {
  width: number;
  height: number;
  cube: boolean;
  pixels: Span;
}
/**
 * A hinge or slide that can be posed, at `address` in `qpos`.
 */
export interface SceneJoint {
  name: string;
  unit: string;
  address: number;
  min: number;
  max: number;
}
/**
 * `fovy` is the vertical field of view in degrees.
 */
export interface SceneCamera {
  name: string;
  fovy: number;
}
/**
 * An arm's geometry in the frame of the body `mount`, with each joint at its `zero`.
 *
 * `tip` is the grasp point, `fingers` the direction that they point in, and `opens` that from the fixed finger to
 * the moving one. `gripper` is a channel.
 */
export interface SceneArm {
  name: string;
  mount: number;
  joints: ArmJoint[];
  tip: number[];
  fingers: number[];
  opens: number[];
  gripper: string | null;
}
/**
 * While `teleoperated`, a program reads the page's keys, so the page does not drive with them.
 */
export interface StatusUpdate {
  type: "status";
  status: Status;
  teleoperated: boolean;
}
/**
 * The task channels and their score, with the observation of the same instant.
 */
export interface TaskState {
  name: string;
  instruction: string;
  values: {
    [k: string]: number;
  };
  reward: number;
  success: boolean;
  observation: Observation;
}
/**
 * Whether a program reads the page's keys.
 */
export interface Teleoperated {
  type: "teleoperated";
  teleoperated: boolean;
}
export interface ViewUpdate {
  type: "view";
  view: View;
}
/**
 * One instant. `targets` are the action in force. The arrays are `mjData`'s, flat, and empty with no MuJoCo.
 *
 * `contacts` has every pair of geoms that touch. `contactPoints` has the hardest `MAX_CONTACT_POINTS` places.
 */
export interface View {
  observation: Observation;
  targets: {
    [k: string]: number;
  };
  xpos: number[];
  xquat: number[];
  camXpos: number[];
  camXmat: number[];
  qpos: number[];
  contacts: Contact[];
  contactPoints: number[];
  score?: Score | null;
}
/**
 * The robot of an upload. It is the file `model`, one of the zip's `models`; `warnings` are for the person.
 */
export interface Uploaded {
  protocolVersion: 1;
  profileId: string;
  profileVersion: number;
  modelFingerprint: string;
  frame: "x-forward-y-left-z-up";
  timestep: number;
  actionChannels: ActionChannel[];
  observationChannels: Channel[];
  taskChannels: Channel[];
  scene?: string | null;
  task?: string | null;
  controller?: string | null;
  cameras: Camera[];
  keys: KeyBinding[];
  gamepad: AxisBinding[];
  capabilities: Capabilities;
  model: string;
  models: string[];
  warnings: string[];
}
/**
 * A profile file for a registered robot with other `parameters`, such as the servo figures of one real arm.
 *
 * It needs no model file, and keeps the robot's id, tasks and scene. Parameters that it leaves out stay as they are.
 */
export interface Variant {
  formatVersion: 1;
  extends: string;
  parameters: {
    [k: string]: JsonValue;
  };
}
/**
 * Where an object starts: at `x` and `y`, or at a `distance` along a `bearing`.
 *
 * Both count from the origin, or from the point or the object named by `from`. From an object, a bearing of 0 points
 * away from the origin, and `mirror` gives the bearing either sign. `on` is like `from`, and puts it on or in that
 * object. With a `z`, its centre is at that height; without, it rests on what lies under it.
 */
export interface At {
  x: number | unknown[];
  y: number | unknown[];
  z?: number | unknown[] | null;
  distance?: number | unknown[] | null;
  bearing: number | unknown[];
  mirror: boolean;
  from?: string | unknown[] | null;
  on?: string | null;
  roll: number | unknown[];
  pitch: number | unknown[];
  yaw: number | unknown[];
}
/**
 * One thing that must hold. `within` and `height` replace its distance in m, and `by` names the arm that lifts.
 */
export interface Condition {
  lifted?: string | null;
  inside?: unknown[] | null;
  onTop?: unknown[] | null;
  near?: unknown[] | null;
  upright?: string | null;
  opened?: string | null;
  closed?: string | null;
  reached?: string | unknown[] | null;
  within?: number | null;
  height?: number | null;
  by?: string | null;
}
/**
 * The wordings of a goal, and the conditions that must all hold. `{NAME.color}` stands for an object's colour.
 */
export interface Goal {
  say: string | string[];
  /**
   * @minItems 1
   * @maxItems 500
   */
  success: Condition[];
}
/**
 * One thing. It has one shape: a `mesh` file, a `box`, a `cylinder`, a `sphere`, or a built-in one to `use`.
 *
 * A `fixed` object never moves. A `marker` is fixed too, and is only seen. `open` is how far a drawer or a lid is
 * open at the start, from 0 to 1.
 */
export interface Object {
  mesh?: string | null;
  box?: unknown[] | null;
  cylinder?: unknown[] | null;
  sphere?: number | null;
  use?: string | null;
  scale?: number | null;
  mass?: number | null;
  friction?: number | null;
  color?: string | unknown[] | string[] | null;
  texture?: ("wood" | "planks" | "stone" | "chequers") | null;
  fixed: boolean;
  marker: boolean;
  open: number | unknown[];
  at: At;
}
/**
 * With named parts, since tools differ on their order.
 */
export interface Quaternion {
  w: number;
  x: number;
  y: number;
  z: number;
}
/**
 * A camera. `fovy` is its vertical field of view in degrees, and its size is in px.
 *
 * `position` is in the frame of the robot's `body`, or in the world's. It looks at `lookAt`, or has a calibration's
 * `rotation`. A real camera's `intrinsics` replace `fovy`, and give the size if that is left out.
 */
export interface Viewpoint {
  body?: string | null;
  /**
   * @minItems 3
   * @maxItems 3
   */
  position: number[];
  lookAt?: number[] | null;
  up?: number[] | null;
  rotation?: number[][] | Quaternion | null;
  intrinsics?: Intrinsics | null;
  fovy: number;
  width?: number | null;
  height?: number | null;
}
/**
 * Objects in a scene, and goals of which each episode draws one. With no goals, the file is a scene.
 *
 * `scene` is a scene's name, an MJCF file, or another such file. Paths count from this file's folder.
 */
export interface TaskFile {
  formatVersion: 1;
  scene?: string | null;
  seconds: number;
  objects: {
    [k: string]: Object;
  };
  cameras: {
    [k: string]: Viewpoint;
  };
  /**
   * @maxItems 500
   */
  goals: Goal[];
}

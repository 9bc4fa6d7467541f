/**
 * MuJoCo WASM behind a profile, step for step like `simrobot.mujoco.adapter`.
 *
 * No array of `data` is kept between calls: each is a view that growth of the heap would empty.
 */
import type { DoubleBuffer, MainModule, MjData, MjModel, MjWarningStatVec } from "@mujoco/mujoco";
import type { Contact, Profile, SensedChannel, View } from "../protocol";
import { ActionMap, sensorMap, type Affine, type Vector } from "./interpreter";
import { DC_MOTOR, Servos } from "./stopping";

const MAX_CONTACT_POINTS = 64;
const WARM_UP = 100; // ms

/** kp and kd, each in the order of the action channels. */
export type Gains = [kp: Vector, kd: Vector];

/** Through MuJoCo's file system: `MjVFS.addBuffer` copies byte by byte, and takes seconds. */
export function loadModel(mujoco: MainModule, mjb: ArrayBuffer): MjModel {
  const [path, none] = ["/model.mjb", new mujoco.MjVFS()];
  mujoco.FS.writeFile(path, new Uint8Array(mjb));
  try {
    return mujoco.MjModel.from_binary_path(path, none);
  } finally {
    mujoco.FS.unlink(path);
    none.delete();
  }
}

export class Physics {
  readonly actions: ActionMap;
  readonly data: MjData;
  readonly servos: Servos;
  private readonly observations: Affine;
  private readonly taskChannels: Affine;
  private readonly controls: number[];
  /** `mj_step2` would quietly integrate with Euler's method. */
  private readonly splits: boolean;
  /** Unlike `data.contact`, this is no copy: it belongs to `data`, and must not be deleted. */
  private readonly warnings: MjWarningStatVec;
  private readonly force: DoubleBuffer;
  private readonly defaultGains: Float64Array;

  /** The model is deleted with this object. */
  constructor(
    private readonly mujoco: MainModule,
    readonly model: MjModel,
    readonly profile: Profile,
    taskChannels: SensedChannel[],
  ) {
    const { mjOBJ_SENSOR, mjOBJ_ACTUATOR } = mujoco.mjtObj;
    const sensor = (name: string): number => model.sensor_adr[mujoco.mj_name2id(model, mjOBJ_SENSOR.value, name)];
    this.actions = new ActionMap(profile);
    this.observations = sensorMap(profile.observations, sensor);
    this.taskChannels = sensorMap(taskChannels, sensor);
    this.controls = profile.actuators.map(
      ({ name, input }) => model.actuator_ctrladr[mujoco.mj_name2id(model, mjOBJ_ACTUATOR.value, name)] + input,
    );
    this.splits = model.opt.integrator !== mujoco.mjtIntegrator.mjINT_RK4.value;
    this.data = new mujoco.MjData(model);
    this.servos = new Servos(mujoco, model, this.data, profile);
    this.warnings = this.data.warning;
    this.force = new mujoco.DoubleBuffer(6);
    this.defaultGains = (model.actuator_gainprm as Float64Array).slice();
  }

  get heapBytes(): number {
    return (this.force.GetView() as Float64Array).buffer.byteLength;
  }

  /** `state` is an `mjSTATE_INTEGRATION`. */
  setState(state: Vector): void {
    const { mujoco, model, data } = this;
    mujoco.mj_resetData(model, data);
    mujoco.mj_setState(model, data, state, mujoco.mjtState.mjSTATE_INTEGRATION.value);
    mujoco.mj_forward(model, data);
  }

  /** `setState`, after a trial run: the browser compiles MuJoCo's code as it is used, which would stall the first turns. */
  warmUp(state: Vector): void {
    this.setState(state);
    for (const end = performance.now() + WARM_UP; performance.now() < end;) this.mujoco.mj_step(this.model, this.data);
    this.setState(state);
  }

  apply(action: Vector): void {
    const ctrl = this.data.ctrl as Float64Array;
    this.actions.controls(action).forEach((value, index) => (ctrl[this.controls[index]!] = value));
  }

  /** As `simrobot.mujoco.servos` does. Null gives the model's own gains. */
  setGains(gains: Gains | null): void {
    const { mujoco, model, profile } = this;
    const parameters = model.actuator_gainprm as Float64Array;
    parameters.set(this.defaultGains);
    if (!gains) return;
    profile.actions.forEach(({ id }, channel) => {
      const driven = profile.actuators.filter(({ terms }) => Object.hasOwn(terms, id));
      const actuator = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_ACTUATOR.value, driven[0]?.name ?? "");
      if (driven.length !== 1 || model.actuator_gaintype[actuator] !== mujoco.mjtGain.mjGAIN_DCMOTOR.value) {
        throw new Error(`The gains of ${profile.id} are fixed: ${id} is not the target of one dcmotor actuator.`);
      }
      [DC_MOTOR.kp, DC_MOTOR.kd].forEach(
        (place, kind) => (parameters[actuator * mujoco.mjNGAIN + place] = gains[kind]![channel]!),
      );
    });
  }

  /** Starts with the second half of a step and ends with a first half, so that the sensors are up to date. */
  step(substeps: number): void {
    const { mujoco, model, data } = this;
    if (this.splits) mujoco.mj_step2(model, data);
    for (let done = this.splits ? 1 : 0; done < substeps; done++) mujoco.mj_step(model, data);
    mujoco.mj_step1(model, data);
    const { mjWARN_BADQPOS, mjWARN_BADQVEL, mjWARN_BADQACC } = mujoco.mjtWarning;
    for (const kind of [mjWARN_BADQPOS, mjWARN_BADQVEL, mjWARN_BADQACC]) {
      const warning = this.warnings.get(kind.value)!;
      const count = warning.number;
      warning.delete();
      if (count)
        throw new Error("The physics diverged. Reset; if it recurs, shorten the time step or lower the gains.");
    }
  }

  readObservation(): Vector {
    const values = this.observations(this.data.sensordata);
    if (!values.every(Number.isFinite)) throw new Error("The sensors give values that are not finite.");
    return values;
  }

  readTask(): Vector {
    return this.taskChannels(this.data.sensordata);
  }

  /** The one force from outside, in N and the world's frame, on this body's centre of mass. */
  setForce(body: number, force: Vector): void {
    (this.data.xfrc_applied as Float64Array).fill(0).set(force, 6 * body);
  }

  pose(): Pick<View, "xpos" | "xquat" | "camXpos" | "camXmat" | "qpos"> {
    const { xpos, xquat, cam_xpos, cam_xmat, qpos } = this.data;
    return { xpos: [...xpos], xquat: [...xquat], camXpos: [...cam_xpos], camXmat: [...cam_xmat], qpos: [...qpos] };
  }

  /** A step leaves its new contacts unsolved. The next one solves them again, and no sensor is touched here. */
  contacts(): Pick<View, "contacts" | "contactPoints"> {
    this.mujoco.mj_forwardSkip(this.model, this.data, this.mujoco.mjtStage.mjSTAGE_VEL.value, 1);
    const copy = this.data.contact;
    const pairs = new Map<string, Contact>();
    const points: { pos: number[]; force: number }[] = [];
    for (let index = 0; index < copy.size(); index++) {
      const contact = copy.get(index)!;
      if (contact.efc_address >= 0) {
        this.mujoco.mj_contactForce(this.model, this.data, index, this.force);
        const force: number = this.force.GetView()[0];
        const geoms: number[] = [...contact.geom];
        pairs.set(geoms.join(), { geoms, force: force + (pairs.get(geoms.join())?.force ?? 0) });
        points.push({ pos: [...contact.pos], force });
      }
      contact.delete();
    }
    copy.delete();
    const hardest = points.sort((a, b) => b.force - a.force).slice(0, MAX_CONTACT_POINTS);
    return { contacts: [...pairs.values()], contactPoints: hardest.flatMap(({ pos }) => pos) };
  }

  dispose(): void {
    for (const handle of [this.force, this.data, this.model]) handle.delete();
  }
}

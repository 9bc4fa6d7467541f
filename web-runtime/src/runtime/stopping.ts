/**
 * A stop ends motion, not effort: `simrobot.stopping` and `simrobot.mujoco.stopping` for the tab, which give the
 * reasons. Both pass schemas/stop-scenarios.json.
 */
import type { MainModule, MjData, MjModel } from "@mujoco/mujoco";
import type { Values } from "../link/backend";
import type { ActionChannel, Profile } from "../protocol";
import { atRest, toValues } from "./interpreter";
import { LoadProbe, transmission } from "./loads";

const NEAR = 4;
const REST_TIME = 0.5; // s
const SPEED_UP_TIME = 0.02; // s
const SLOW_TIME = 0.02; // s
const LOOK_AHEAD = 0.5;
/** Where a `dcmotor` actuator keeps its gains in `actuator_gainprm`. */
export const DC_MOTOR = { kp: 4, ki: 5, kd: 6 };

/** An actuator that one `hold` channel alone drives: ctrl[control] = offset + gain × target. */
interface Servo {
  channel: ActionChannel;
  actuator: number;
  control: number;
  gain: number;
  offset: number;
  isGripper: boolean;
}

/** A position servo that stands still: force = stiffness × (target − neutral), within `forces`. */
interface Spring {
  stiffness: number;
  neutral: number;
  unitsPerLength: number;
  forces: Range;
  integrates: boolean;
}

type Range = [low: number, high: number];
const ordered = (a: number, b: number): Range => (a < b ? [a, b] : [b, a]);
const clip = (value: number, [low, high]: Range) => Math.min(Math.max(value, low), high);
const slack = ({ min, max }: ActionChannel) => Math.min(0.005 * (max - min), 0.02);
const forceAt = (spring: Spring, target: number) => clip(spring.stiffness * (target - spring.neutral), spring.forces);

/** The target that holds this load at the present position. */
function holding(spring: Spring, load: number): number {
  return spring.integrates ? spring.neutral : spring.neutral + clip(load, spring.forces) / spring.stiffness;
}

/** The target, brought to within `margin` of those that give the full force. */
function withinReach({ neutral, stiffness, forces }: Spring, target: number, margin: number): number {
  const [low, high] = ordered(neutral + forces[0] / stiffness, neutral + forces[1] / stiffness);
  return clip(target, [low - margin, high + margin]);
}

/** The action that stops a robot whose servos are unknown. `lastStop` is what the last stop or reset left. */
export function stopTargets(channels: ActionChannel[], targets: Values, lastStop: Values, measured: Values): Values {
  const held = channels.map((channel) => {
    const target = targets[channel.id]!;
    const isNear = Math.abs(target - measured[channel.id]!) <= NEAR * slack(channel);
    return isNear || target === lastStop[channel.id] ? target : measured[channel.id]!;
  });
  return toValues(channels, atRest(channels, toValues(channels, held)));
}

export class Servos {
  private readonly servos: Servo[] = [];

  constructor(
    private readonly mujoco: MainModule,
    private readonly model: MjModel,
    private readonly data: MjData,
    profile: Profile,
  ) {
    const channels = new Map(profile.actions.filter(({ stop }) => stop === "hold").map((each) => [each.id, each]));
    for (const { name, terms, input, offset } of profile.actuators) {
      const [term, ...others] = Object.entries(terms);
      const channel = term && channels.get(term[0]);
      if (!channel || !term[1] || others.length || input) continue;
      const actuator = mujoco.mj_name2id(model, mujoco.mjtObj.mjOBJ_ACTUATOR.value, name);
      const isGripper = profile.arms.some(({ gripper }) => gripper === channel.id);
      this.servos.push({
        channel,
        isGripper,
        actuator,
        control: model.actuator_ctrladr[actuator],
        gain: term[1],
        offset,
      });
      channels.delete(channel.id);
    }
  }

  /** The targets that the controls stand for, where those differ from `assumed`. */
  readTargets(assumed: Values): Values {
    const targets = { ...assumed };
    for (const { channel, control, gain, offset } of this.servos) {
      const value = this.data.ctrl[control];
      if (value !== assumed[channel.id]! * gain + offset) targets[channel.id] = (value - offset) / gain;
    }
    return targets;
  }

  /** The targets that stop the servos, by channel. */
  stopTargets(targets: Values, lastStop: Values): Values {
    const held: [string, number][] = [];
    const probe = new LoadProbe(
      this.mujoco,
      this.model,
      this.data,
      this.servos.map(({ actuator }) => actuator),
    );
    for (const servo of this.servos) {
      const spring = this.spring(servo);
      if (!spring) continue;
      const { id } = servo.channel;
      const target = targets[id]!;
      const speed = Math.abs(this.along(servo, this.data.qvel)) * spring.unitsPerLength;
      const isSlow = SLOW_TIME * speed <= slack(servo.channel);
      const isSettled = target === lastStop[id] || this.isAtRest(servo, spring, target);
      if (isSettled || ((isSlow || servo.isGripper) && presses(probe, servo, spring, target))) {
        held.push([id, withinReach(spring, target, slack(servo.channel))]);
      } else {
        held.push([id, holding(spring, isSlow ? probe.load(servo.actuator) : probe.weight(servo.actuator))]);
      }
    }
    return Object.fromEntries(held);
  }

  /** The servo as it is now, since gains can change. Undefined if it does not pull towards a position. */
  private spring({ actuator, gain, offset }: Servo): Spring | undefined {
    const { mujoco, model, data } = this;
    const { mjGAIN_FIXED, mjGAIN_PID, mjGAIN_DCMOTOR } = mujoco.mjtGain;
    const gains = (place: number): number => model.actuator_gainprm[actuator * mujoco.mjNGAIN + place];
    const kind = model.actuator_gaintype[actuator];
    const takesPosition = model.actuator_ctrlspec[actuator] & mujoco.mjtCtrlInput.mjINPUT_POS.value;
    // force = perControl × ctrl + bias + perLength × length
    let bias: number = model.actuator_biasprm[actuator * mujoco.mjNBIAS];
    let perLength: number = model.actuator_biasprm[actuator * mujoco.mjNBIAS + 1];
    let perControl = 0;
    let integralGain = 0;
    if (kind === mjGAIN_FIXED.value) {
      perControl = gains(0);
    } else if (kind === mjGAIN_PID.value && takesPosition) {
      perControl = -perLength;
      integralGain = gains(0);
    } else if (kind === mjGAIN_DCMOTOR.value && takesPosition) {
      perControl = gains(DC_MOTOR.kp);
      integralGain = gains(DC_MOTOR.ki);
      bias = 0;
      perLength = -perControl;
    }
    if (!perControl || perLength >= 0) return undefined;
    const neutralControl = -(bias + perLength * data.actuator_length[model.actuator_outadr[actuator]]) / perControl;
    const stiffness = perControl * gain;
    return {
      stiffness,
      neutral: (neutralControl - offset) / gain,
      unitsPerLength: Math.abs(perLength / stiffness),
      forces: this.forceRange(actuator),
      integrates: integralGain > 0,
    };
  }

  private forceRange(actuator: number): Range {
    const { mujoco, model } = this;
    const pair = (array: Float64Array, row: number, scale = 1) =>
      ordered(array[2 * row]! / scale, array[2 * row + 1]! / scale);
    let range: Range = [-Infinity, Infinity];
    if (model.actuator_forcelimited[actuator]) range = pair(model.actuator_forcerange, actuator);
    const { mjTRN_JOINT, mjTRN_JOINTINPARENT } = mujoco.mjtTrn;
    const isOnJoint = [mjTRN_JOINT, mjTRN_JOINTINPARENT].some(
      ({ value }) => value === model.actuator_trntype[actuator],
    );
    const joint = model.actuator_trnid[2 * actuator];
    const gear = model.actuator_gear[6 * model.actuator_outadr[actuator]];
    if (!(isOnJoint && gear && model.jnt_actfrclimited[joint])) return range;
    const [low, high] = pair(model.jnt_actfrcrange, joint, gear);
    return [Math.max(range[0], low), Math.min(range[1], high)];
  }

  /** From a speed or an acceleration of the degrees of freedom to that of the actuator. */
  private along(servo: Servo, values: ArrayLike<number>): number {
    return transmission(this.model, this.data, servo.actuator).reduce(
      (sum, { dof, lever }) => sum + lever * values[dof]!,
      0,
    );
  }

  private isAtRest(servo: Servo, spring: Spring, target: number): boolean {
    const { model, data } = this;
    const speed = Math.abs(this.along(servo, data.qvel)) + SPEED_UP_TIME * Math.abs(this.along(servo, data.qacc));
    const force = clip(data.actuator_force[model.actuator_outadr[servo.actuator]], spring.forces);
    const unanswered = Math.abs((forceAt(spring, target) - force) / spring.stiffness);
    return Math.max(REST_TIME * speed * spring.unitsPerLength, unanswered) <= slack(servo.channel);
  }
}

/** Whether something just ahead takes all of the servo's force. A trembling grip may not touch at this instant. */
function presses(probe: LoadProbe, servo: Servo, spring: Spring, target: number): boolean {
  const force = forceAt(spring, target);
  const ahead = (Math.sign(force) * LOOK_AHEAD * slack(servo.channel)) / spring.unitsPerLength;
  return force !== 0 && probe.load(servo.actuator, ahead) / force >= 1;
}

/** An arm's kinematics, from the geometry that the bridge sends. Everything is in the frame of the arm's mount. */
import { MathUtils, Matrix4, Vector3 } from "three";
import type { ActionChannel, SceneArm } from "../protocol";

/** In m for each rad: how much the fingers' direction counts against the grasp point's place. */
const DIRECTION_WEIGHT = 0.03;
/** In m for each rad. It keeps the joints slow where the arm is stretched out. */
const DAMPING = 0.01;
const SWEEPS = 100;

/** The grasp point in m, and the unit vector along the fingers. */
export interface Hand {
  tip: Vector3;
  fingers: Vector3;
}

export class Chain {
  /** The joints that place the hand. A last joint that only rolls the fingers is left to the person. */
  readonly placing: ActionChannel[];

  constructor(
    readonly arm: SceneArm,
    channels: ActionChannel[],
  ) {
    const last = arm.joints.at(-1)!;
    const rolls = !last.slides && Math.abs(vector(last.axis).dot(vector(arm.fingers))) > 0.9;
    this.placing = arm.joints
      .slice(0, rolls ? -1 : undefined)
      .map((joint) => channels.find(({ id }) => id === joint.channel)!);
  }

  /** Where the hand is when the channels have these values. */
  hand(values: Record<string, number>): Hand & { opens: Vector3 } {
    const motion = new Matrix4();
    for (const { channel, slides, anchor, axis, zero, gain } of this.arm.joints) {
      const travel = gain * (values[channel]! - zero);
      const own = new Matrix4();
      if (slides) {
        own.makeTranslation(vector(axis).multiplyScalar(travel));
      } else {
        own.makeRotationAxis(vector(axis).normalize(), travel);
        own.setPosition(vector(anchor).sub(vector(anchor).applyMatrix4(own)));
      }
      motion.multiply(own);
    }
    return {
      tip: vector(this.arm.tip).applyMatrix4(motion),
      fingers: vector(this.arm.fingers).transformDirection(motion),
      opens: vector(this.arm.opens).transformDirection(motion),
    };
  }

  /**
   * New values of the placing channels, which bring the hand towards a goal that is near it.
   *
   * The changes dq minimise |J dq - error|² + DAMPING² |dq|², each within its channel's range and within `maxChange`.
   * Solving for one at a time, over and over, converges and makes those bounds a plain clamp.
   */
  step(values: Record<string, number>, goal: Hand, maxChange: number): Record<string, number> {
    const now = this.hand(values);
    const left = difference(goal, now);
    const nudge = 1e-5;
    const joints = this.placing.map(({ id, min, max }) => {
      const value = MathUtils.clamp(values[id]!, min, max);
      const effect = difference(this.hand({ ...values, [id]: values[id]! + nudge }), now).map((part) => part / nudge);
      return {
        id,
        value,
        effect,
        least: Math.max(min - value, -maxChange),
        most: Math.min(max - value, maxChange),
        dq: 0,
      };
    });
    for (let sweep = 0; sweep < SWEEPS; sweep++) {
      for (const joint of joints) {
        const { effect, least, most, dq } = joint;
        const best = dq + (dot(effect, left) - DAMPING ** 2 * dq) / (dot(effect, effect) + DAMPING ** 2);
        joint.dq = MathUtils.clamp(best, least, most);
        effect.forEach((part, row) => (left[row]! -= part * (joint.dq - dq)));
      }
    }
    return Object.fromEntries(joints.map(({ id, value, dq }) => [id, value + dq]));
  }
}

function vector(parts: number[]): Vector3 {
  return new Vector3().fromArray(parts);
}

/** Six numbers in m. */
function difference(to: Hand, from: Hand): number[] {
  return [...to.tip.clone().sub(from.tip), ...to.fingers.clone().sub(from.fingers).multiplyScalar(DIRECTION_WEIGHT)];
}

function dot(a: number[], b: number[]): number {
  return a.reduce((sum, part, index) => sum + part * b[index]!, 0);
}

/** The force that would keep a servo still: `simrobot.mujoco.loads` for the tab, which gives the reasons. */
import type { MainModule, MjData, MjModel } from "@mujoco/mujoco";
import type { Vector } from "./interpreter";

const LOCK = 1e6;
const FALLING = 1; // m/s²
const LANDING = [0.1, 0.1, 0.1, 0.1, 0.1]; // s

/** The degrees of freedom that an actuator acts on, and its lever on each. */
export function transmission(model: MjModel, data: MjData, actuator: number): { dof: number; lever: number }[] {
  const output = model.actuator_outadr[actuator];
  const start = data.moment_rowadr[output];
  return Array.from({ length: data.moment_rownnz[output] }, (_, index) => ({
    dof: data.moment_colind[start + index],
    lever: data.actuator_moment[start + index],
  }));
}

const dot = (a: Vector, b: Vector) => a.reduce((sum, value, index) => sum + value * b[index]!, 0);

/** For one instant of `data`, which it leaves as it is. */
export class LoadProbe {
  /** The inertia that is added to each degree of freedom. */
  private readonly lock: Vector;
  private weights?: Vector;

  constructor(
    private readonly mujoco: MainModule,
    private readonly model: MjModel,
    private readonly data: MjData,
    actuators: number[],
  ) {
    this.lock = Array<number>(model.nv).fill(0);
    for (const { dof } of actuators.flatMap((actuator) => transmission(model, data, actuator))) {
      this.lock[dof] = LOCK * model.dof_M0[dof];
    }
  }

  /** The force that carries the robot and what it holds, with nothing left over to press on anything. */
  weight(actuator: number): number {
    this.weights ??= this.locked((still) => {
      this.mujoco.mj_forward(this.model, still);
      if (this.isFalling(still)) {
        this.land(still);
      } else {
        still.efc_aref.fill(0);
        this.mujoco.mj_fwdConstraint(this.model, still);
      }
      return this.holdingForces(still);
    });
    return dot(this.direction(actuator), this.weights);
  }

  /** The force that keeps the actuator still, against what it presses on too, if it were longer by `shift`. */
  load(actuator: number, shift = 0): number {
    const direction = this.direction(actuator);
    return this.locked((still) => {
      this.mujoco.mj_integratePos(this.model, still.qpos, direction, shift);
      this.mujoco.mj_forward(this.model, still);
      return dot(direction, this.holdingForces(still));
    });
  }

  private isFalling(still: MjData): boolean {
    const { mujoco, model } = this;
    return this.lock.some((added, dof) => {
      const base = model.body_dofadr[model.body_rootid[model.dof_bodyid[dof]]];
      const isFree = base >= 0 && model.jnt_type[model.dof_jntid[base]] === mujoco.mjtJoint.mjJNT_FREE.value;
      return added && isFree && Math.hypot(...still.qacc.subarray(base, base + 3)) >= FALLING;
    });
  }

  private land(still: MjData): void {
    const { mujoco, model } = this;
    for (const seconds of LANDING) {
      for (let left = Math.round(seconds / model.opt.timestep); left > 0; left--) mujoco.mj_step(model, still);
      still.qvel.fill(0);
    }
    mujoco.mj_forward(model, still);
  }

  /** The motion of the degrees of freedom that lengthens the actuator by one. */
  private direction(actuator: number): Vector {
    const levers = transmission(this.model, this.data, actuator);
    const squares = levers.reduce((sum, { lever }) => sum + lever ** 2, 0);
    const direction = Array<number>(this.model.nv).fill(0);
    for (const { dof, lever } of levers) direction[dof] = lever / squares;
    return direction;
  }

  /** Lock the model's servos for some work on a copy of the state that stands still. */
  private locked<T>(work: (still: MjData) => T): T {
    const { mujoco, model, lock } = this;
    const armature = (model.dof_armature as Float64Array).slice();
    const inertia = (model.dof_M0 as Float64Array).slice();
    const still = new mujoco.MjData(model, this.data);
    try {
      for (const array of [still.qvel, still.qacc_warmstart, still.xfrc_applied]) array.fill(0);
      model.dof_armature.set(lock.map((added, dof) => armature[dof]! + added));
      model.dof_M0.set(lock.map((added, dof) => inertia[dof]! + added));
      return work(still);
    } finally {
      model.dof_armature.set(armature);
      model.dof_M0.set(inertia);
      still.delete();
    }
  }

  /** What inverse dynamics asks of the actuators, for the solved instant. */
  private holdingForces(still: MjData): Vector {
    const { mujoco, model } = this;
    for (const [dof, added] of this.lock.entries()) if (added) still.qacc[dof] = 0;
    const buffer = new mujoco.DoubleBuffer(model.nv);
    mujoco.mj_rne(model, still, 1, buffer);
    const forces: Vector = [...buffer.GetView()];
    buffer.delete();
    return forces.map((force, dof) => {
      const compensation = still.qfrc_gravcomp[dof] * model.jnt_actgravcomp[model.dof_jntid[dof]];
      return force - (still.qfrc_passive[dof] + still.qfrc_constraint[dof] + compensation);
    });
  }
}

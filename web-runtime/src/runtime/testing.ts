/** For the tests: the files that they share with Python's, and a simulation of a model on real MuJoCo WASM. */
import loadMujoco from "@mujoco/mujoco";
import { readFileSync } from "node:fs";
import type { Descriptor, Profile } from "../protocol";
import type { Vector } from "./interpreter";
import { Physics } from "./physics";
import { Simulation, type Controller } from "./simulation";

export const mujoco = await loadMujoco({ print() {}, printErr() {} });

export function readShared(name: string): unknown {
  return JSON.parse(readFileSync(new URL(`../../../schemas/${name}`, import.meta.url), "utf8"));
}

export function simulate(xml: string, profile: Profile, lockstep = false, controller?: Controller): Simulation {
  const physics = new Physics(mujoco, mujoco.MjModel.from_xml_string(xml), profile, []);
  const descriptor = {
    modelFingerprint: "model",
    timestep: physics.model.opt.timestep,
    actionChannels: profile.actions,
    observationChannels: profile.observations,
    capabilities: { lockstep },
  };
  const simulation = new Simulation(descriptor as unknown as Descriptor, physics, controller);
  simulation.reset(stateOf(physics));
  return simulation;
}

export function stateOf({ model, data }: Physics): Vector {
  const kind = mujoco.mjtState.mjSTATE_INTEGRATION.value;
  const buffer = new mujoco.DoubleBuffer(mujoco.mj_stateSize(model, kind));
  mujoco.mj_getState(model, data, buffer, kind);
  return [...buffer.GetView()];
}

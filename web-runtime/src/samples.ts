/** A cart with an arm, for the tests. */
import type { Descriptor, Status, View } from "./protocol";

export const CART: Descriptor = {
  protocolVersion: 1,
  profileId: "cart",
  profileVersion: 1,
  modelFingerprint: "f".repeat(64),
  frame: "x-forward-y-left-z-up",
  timestep: 1 / 600,
  actionChannels: [
    { id: "arm", unit: "rad", mode: "position", min: -1, max: 1, stop: "hold" },
    { id: "x.vel", unit: "m/s", mode: "velocity", min: -0.5, max: 0.5, stop: "zero" },
  ],
  observationChannels: [{ id: "arm", unit: "rad", mode: "position" }],
  taskChannels: [],
  cameras: [],
  keys: [
    { key: "KeyW", channel: "x.vel", value: 0.3 },
    { key: "KeyS", channel: "x.vel", value: -0.3 },
    { key: "KeyI", channel: "arm", value: 0.6 },
  ],
  gamepad: [
    { axis: 1, channel: "x.vel", value: -0.4 },
    { axis: 7, channel: "arm", value: 1 },
  ],
  capabilities: {
    lockstep: false,
    cameras: false,
    training: false,
    task: false,
    view: true,
    push: true,
    pose: false,
    depth: false,
    segmentation: false,
    highQuality: false,
  },
};

export const IDLE: Status = {
  sessionId: "s",
  modelEpoch: 1,
  owner: null,
  grant: "none",
  paused: true,
  reason: null,
  fault: null,
};

export function viewAt(simTime: number, values: Record<string, number> = { arm: 0.2 }, modelEpoch = 1): View {
  return {
    observation: {
      sessionId: "s",
      modelEpoch,
      protocolVersion: 1,
      sequence: 1,
      simTime,
      appliedActionSeq: 0,
      paused: false,
      values,
      targets: { arm: 0.2, "x.vel": 0 },
    },
    targets: { arm: 0.2, "x.vel": 0 },
    xpos: [0, 0, 0],
    xquat: [1, 0, 0, 0],
    camXpos: [],
    camXmat: [],
    qpos: [],
    contacts: [],
    contactPoints: [],
  };
}

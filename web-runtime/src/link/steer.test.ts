import { expect, test } from "vitest";
import { CART } from "../samples";
import { NO_INPUT, steer } from "./steer";

test.each([
  [{}, { arm: 0.2, "x.vel": 0 }],
  [{ keys: ["KeyW", "KeyI", "KeyQ"] }, { arm: 0.5, "x.vel": 0.3 }],
  [{ keys: ["KeyW", "KeyS"] }, { arm: 0.2, "x.vel": 0 }],
  [{ axes: [0, -0.15] }, { arm: 0.2, "x.vel": 0 }],
  [{ axes: [0, 0.5] }, { arm: 0.2, "x.vel": -0.2 }],
  [
    { axes: [0, -1], keys: ["KeyW"] },
    { arm: 0.2, "x.vel": 0.5 },
  ],
  [{ buttons: [0, 0, 0, 0, 0, 0, 0.4, 0] }, { arm: 0, "x.vel": 0 }],
])("%j for half a second gives %j", (input, action) => {
  expect(steer(CART, { ...NO_INPUT, ...input }, { arm: 0.2, "x.vel": 0.4 }, 0.5)).toEqual(action);
});

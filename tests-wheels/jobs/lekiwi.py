"""Drive LeKiwi through the bridge and look through its camera, then solve a task as a Gymnasium environment."""

import gymnasium

import simrobot
import simrobot_lekiwi

with simrobot.launch("lekiwi", lockstep=True) as robot, robot.control() as control:
    for _ in range(30):
        step = control.step({"x.vel": 0.2})
    assert 0.15 < step.observation.values["base.x"] < 0.21, step
    assert robot.frames({"front": (64, 48)}).images["front"].std() > 5

with gymnasium.make(simrobot_lekiwi.ENV_IDS["reach"], cameras=[]) as env:
    observation, info = env.reset(seed=0)
    expert, done = env.unwrapped.task.make_expert(), False
    expert.reset(observation["state"], observation["task"])
    while not done:
        observation, _, ended, cut, info = env.step(expert.act(observation["state"], observation["task"]))
        done = ended or cut
    assert info["is_success"]

from pathlib import Path
from types import SimpleNamespace

import pytest

import simrobot
from simrobot.hooks import CommandEntry, ControllerEntry, ProfileEntry, TaskEntry, hookimpl
from simrobot.plugins import Registry


def offering(hook, *entries, **attributes):
    return SimpleNamespace(**{hook: hookimpl(lambda: entries)}, **attributes)


def test_one_name_from_two_plugins_is_an_error_that_spares_other_names():
    registry = Registry()
    registry.register(
        offering("simrobot_commands", CommandEntry("go", "", len), CommandEntry("stay", "", len)), "first"
    )
    registry.register(offering("simrobot_commands", CommandEntry("go", "", len)), "second")
    with pytest.raises(simrobot.PluginError, match="first and second"):
        registry.command("go")
    assert registry.command("stay").name == "stay"


def test_controllers_of_different_profiles_may_share_a_name():
    registry = Registry()
    entries = [ControllerEntry("mpc", "", profile, dict) for profile in ("biped", "quadruped")]
    registry.register(offering("simrobot_controllers", *entries), "legs")
    assert registry.controller("quadruped", "mpc") is entries[1]
    assert registry.clashes() == []
    with pytest.raises(simrobot.PluginError, match=r"use one of \['mpc'\]"):
        registry.controller("biped", "rl")


@pytest.mark.parametrize(
    ("plugin", "told"),
    [
        (offering("simrobot_commands", SIMROBOT_HOOK_VERSION=2), "hook version 2"),
        (offering("simrobot_profiles", CommandEntry("go", "", len)), "ProfileEntry"),
        (offering("simrobot_profile"), "unknown hook"),
    ],
)
def test_a_plugin_that_breaks_the_contract_offers_nothing(plugin, told):
    registry = Registry()
    with pytest.raises(Exception, match=told):
        registry.register(plugin, "odd")
    assert registry.offers == {}


@pytest.mark.parametrize("order", [1, -1])
def test_a_robot_that_gives_way_leaves_with_its_tasks(order):
    ours, theirs = (ProfileEntry("arm", "", Path(), dict, gives_way=flag) for flag in (True, False))
    tasks = hookimpl(lambda: [TaskEntry("reach", "", "arm", dict)])
    plugins = [offering("simrobot_profiles", ours, simrobot_tasks=tasks), offering("simrobot_profiles", theirs)]
    registry = Registry()
    for index, plugin in enumerate(plugins[::order]):
        registry.register(plugin, str(index))
    assert registry.robot("arm") is theirs
    assert registry.entries(TaskEntry) == []
    assert registry.clashes() == []

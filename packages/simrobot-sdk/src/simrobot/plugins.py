"""Finds the installed plugins and looks up what they offer."""

from __future__ import annotations

import logging
from functools import cache
from importlib.metadata import entry_points
from typing import TypeVar, cast

import pluggy

from simrobot import hooks
from simrobot.errors import PluginError, describe_error
from simrobot.hooks import AdapterEntry, CommandEntry, ControllerEntry, Entry, ProfileEntry, SceneEntry, TaskEntry

E = TypeVar("E", bound=Entry)
log = logging.getLogger(__name__)

_HOOKS: dict[str, type[Entry]] = {
    "simrobot_profiles": ProfileEntry,
    "simrobot_adapters": AdapterEntry,
    "simrobot_controllers": ControllerEntry,
    "simrobot_scenes": SceneEntry,
    "simrobot_tasks": TaskEntry,
    "simrobot_commands": CommandEntry,
}


class Registry:
    """What each plugin offers. A broken plugin offers nothing, and is listed in `failures` with the reason."""

    def __init__(self) -> None:
        self.offers: dict[str, list[Entry]] = {}
        self.failures: dict[str, str] = {}

    def register(self, plugin: object, name: str) -> None:
        version = getattr(plugin, "SIMROBOT_HOOK_VERSION", 1)
        if version != hooks.HOOK_VERSION:
            raise PluginError(
                f"it was made for hook version {version}, and this simrobot has version {hooks.HOOK_VERSION}; "
                "upgrade whichever is older"
            )
        # A manager to each plugin, so that a hook that raises takes no other plugin's results with it.
        manager = pluggy.PluginManager("simrobot")
        manager.add_hookspecs(hooks)
        manager.register(plugin, name)
        manager.check_pending()
        offers: list[Entry] = []
        for hook, kind in _HOOKS.items():
            entries = [entry for result in getattr(manager.hook, hook)() for entry in result]
            if not all(isinstance(entry, kind) for entry in entries):
                raise PluginError(f"its {hook} must return a list of simrobot.hooks.{kind.__name__}")
            offers += entries
        self.offers[name] = offers
        self._give_way()

    def _give_way(self) -> None:
        """Withdraw a robot that `gives_way`, and its tasks, as far as another plugin has taken their names."""
        for plugin, robot in self.entries(ProfileEntry):
            if not robot.gives_way:
                continue
            taken = {(_kind(entry), entry.name) for other, entry in self.entries(Entry) if other != plugin}
            tasks = [task for owner, task in self.entries(TaskEntry, robot.name) if owner == plugin]
            if ("robot", robot.name) in taken:
                withdrawn = [robot, *tasks]
            else:
                withdrawn = [task for task in tasks if (_kind(task), task.name) in taken]
            self.offers[plugin] = [entry for entry in self.offers[plugin] if entry not in withdrawn]

    def load_installed(self) -> None:
        for point in entry_points(group="simrobot"):
            name = f"{point.dist.name}:{point.name}" if point.dist else point.name
            try:
                self.register(point.load(), name)
            except (Exception, SystemExit) as error:
                self.failures[name] = describe_error(error)
                log.warning("Plugin %s did not load (%s). Repair or uninstall it.", name, self.failures[name])

    def entries(self, kind: type[E], profile: str | None = None) -> list[tuple[str, E]]:
        """Each entry of this kind, with the name of its plugin."""
        return [
            (plugin, entry)
            for plugin, offers in self.offers.items()
            for entry in offers
            if isinstance(entry, kind) and (profile is None or getattr(entry, "profile", None) == profile)
        ]

    def robot(self, name: str) -> ProfileEntry | AdapterEntry:
        return cast("ProfileEntry | AdapterEntry", self._one("robot", name))

    def controller(self, profile: str, name: str) -> ControllerEntry:
        return cast("ControllerEntry", self._one(f"{profile} controller", name))

    def scene(self, name: str) -> SceneEntry:
        return cast("SceneEntry", self._one("scene", name))

    def task(self, profile: str, name: str) -> TaskEntry:
        return cast("TaskEntry", self._one(f"{profile} task", name))

    def command(self, name: str) -> CommandEntry:
        return cast("CommandEntry", self._one("command", name))

    def clashes(self) -> list[str]:
        """A message for each name that two plugins offer."""
        owners: dict[tuple[str, str], list[str]] = {}
        for plugin, entry in self.entries(Entry):
            owners.setdefault((_kind(entry), entry.name), []).append(plugin)
        return [_clash(kind, name, plugins) for (kind, name), plugins in owners.items() if len(plugins) > 1]

    def _one(self, kind: str, name: str) -> Entry:
        entries = [(plugin, entry) for plugin, entry in self.entries(Entry) if _kind(entry) == kind]
        found = [(plugin, entry) for plugin, entry in entries if entry.name == name]
        if len(found) > 1:
            raise PluginError(_clash(kind, name, [plugin for plugin, _ in found]))
        if not found:
            names = sorted({entry.name for _, entry in entries})
            advice = f"use one of {names}" if names else "none is installed"
            broken = "".join(f" Plugin {plugin} did not load ({why})." for plugin, why in self.failures.items())
            raise PluginError(f"No {kind} {name!r}; {advice}.{broken}")
        return found[0][1]


def _kind(entry: Entry) -> str:
    if isinstance(entry, ControllerEntry | TaskEntry):
        return f"{entry.profile} {'task' if isinstance(entry, TaskEntry) else 'controller'}"
    if isinstance(entry, SceneEntry):
        return "scene"
    return "command" if isinstance(entry, CommandEntry) else "robot"


def _clash(kind: str, name: str, plugins: list[str]) -> str:
    return f"The {kind} {name!r} is offered by {' and '.join(plugins)}; uninstall or rename one."


@cache
def registry() -> Registry:
    """The installed plugins, loaded once."""
    installed = Registry()
    installed.load_installed()
    return installed

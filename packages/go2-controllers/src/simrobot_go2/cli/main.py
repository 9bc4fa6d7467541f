"""`simrobot go2`, and where each of its subcommands is."""

from simrobot.commands import LazyGroup

go2 = LazyGroup(
    "Benchmark, film and train the Go2's controllers.",
    {
        "report": ("Write a scorecard for one controller or several", "simrobot_go2.cli.report:report"),
        "push": ("Run the push-recovery benchmark", "simrobot_go2.cli.push:push"),
        "terrain": ("Try stairs, slopes, rubble and getting up", "simrobot_go2.cli.terrain:terrain"),
        "walk": ("Measure tracking, foot slip and cost of transport", "simrobot_go2.cli.walk:walk"),
        "policy": ("Describe and check someone else's network", "simrobot_go2.cli.policy:policy"),
        "video": ("Film a scripted run", "simrobot_go2.cli.video:video"),
        "compare": ("Replay a real Go2's log on the plant", "simrobot_go2.cli.compare:compare"),
        "host": ("Run a Go2 for programs written with Unitree's SDK2", "simrobot_go2.cli.sdk2:host"),
        "run": ("Run a controller as an SDK2 client", "simrobot_go2.cli.sdk2:run"),
        "train": ("Train a policy with PPO", "simrobot_go2.cli.train:train"),
        "demos": ("Record the MPC, for cloning and training", "simrobot_go2.cli.train:demos"),
        "clone": ("Clone the MPC into a network", "simrobot_go2.cli.train:clone"),
    },
)

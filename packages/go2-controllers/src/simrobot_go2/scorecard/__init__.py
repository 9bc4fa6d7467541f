"""The scorecard: every benchmark of one controller in one document. `runner.score` makes one."""

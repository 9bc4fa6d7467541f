"""The terrain benchmark: stairs, slopes, rubble and getting up. `runner.run_benchmark` runs a whole one."""

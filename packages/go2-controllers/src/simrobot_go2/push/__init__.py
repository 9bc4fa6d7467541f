"""The push-recovery benchmark. `runner.run_benchmark` runs a whole one, and `runner.run_trials` chosen trials."""

"""The push-recovery benchmark. `benchmark.run_benchmark` runs a whole one, and `runner.run_trials` chosen trials."""

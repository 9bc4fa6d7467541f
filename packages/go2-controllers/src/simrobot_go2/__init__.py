"""The Unitree Go2 for simrobot: MPC, RL and hybrid controllers, and a push benchmark."""

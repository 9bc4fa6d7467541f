"""Convex MPC for the Go2. `controller.Mpc` joins the parts.

Points and velocities on the ground plane are complex numbers, x + iy, so that a turn is a product.
Names ending in `_w` are in the world frame, `_b` in the body frame, and `_h` in the heading frame: the world frame
turned by the robot's yaw.
"""

"""Convex model-predictive control for the Go2, from the IMU, the encoders and the foot forces alone.

`controller.Mpc` joins the parts, in this order:

    estimator   how the body moves, from the sensors
    ground      the plane that the feet have found
    reference   how the body ought to move, from the command
    gait        which feet are in the air
    horizon     where they will land, and the problem of the next half second
    qp          the forces that solve that problem
    legs        the joint targets that give those forces and steps

Points and velocities on the level are complex numbers, x + iy, so that a turn is a product.
Names ending in `_w` are in the world frame, `_b` in the body frame, and `_h` in the heading frame: the world frame
turned by the robot's yaw. The world's origin is the estimator's own, and drifts.
"""

"""A humanoid as a figure that can be posed, and the inverse kinematics of its limbs."""

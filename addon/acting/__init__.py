"""Acts a history out with bodies and objects, and answers the rules' questions about the scene."""

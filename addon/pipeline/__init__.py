"""Turns the rules' history into motion, and answers the rules' questions about the scene."""

"""Turns a fall into a clip, and adds clips to a glTF or FBX file that holds the character at rest."""

"""Each module here has a function `create(context)`, which lists the controllers that it adds to a fall.

They are found by themselves, so a new behavior needs only a new module and its settings in `model.behavior`.
"""

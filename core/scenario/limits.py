"""Sizes beyond which a scenario is refused. All are well above real use."""

FILE_BYTES = 8_000_000
NESTING = 32
OWNERS = 2_000
EVENTS = 100_000
OWNER_FRAMES = 5_000_000
"""Frames times characters and props, which is what a report holds."""
ITEMS = 1_000
"""Entries in any other list or table."""
TEXT_LENGTH = 1_000

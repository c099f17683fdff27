"""Lists every type of logged event."""

from . import cues, log

LOGGED_TYPES: dict[str, type[log.Logged]] = {
    member.type: member
    for module in (log, cues)
    for member in vars(module).values()
    if isinstance(member, type) and issubclass(member, log.Logged) and member is not log.Logged
}

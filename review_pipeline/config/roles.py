"""What a person who signs in may do."""

from enum import IntEnum
from typing import Literal

RoleName = Literal["viewer", "manager", "owner"]  # What a user types. An owner without groups is an operator.


class Role(IntEnum):
    """Each may do all that the ones before it may, within their own groups."""

    VIEWER = 1  # Reads.
    MANAGER = 2  # Replies, handles cases and records fixes.
    OWNER = 3  # Changes what belongs to a group, and invites people to it.
    OPERATOR = 4  # An owner of the whole home: spends, changes its settings and reaches Dagster.

"""Failures that the user can act on."""


class UserError(Exception):
    """The message names the cause and the fix; it is shown without a traceback and holds no secret."""


class WarehouseError(UserError):
    """The warehouse could not be reached, or refused the work."""


class ScorerUnavailable(UserError):
    """No text can be scored until the user fixes something."""

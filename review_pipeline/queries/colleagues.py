"""The people whom a reader may give work to."""

from review_pipeline.config.roles import Role
from review_pipeline.config.users import Users
from review_pipeline.queries.view import View
from review_pipeline.reviews.sites import business_of


def colleagues_at(view: View, place_id: str) -> list[str]:
    """The names of the managers and owners who may work on a place, in order.

    Where two clients share the place, neither is told of the other's people. Empty until someone is invited.
    """
    business_id = business_of(view.require(place_id))
    groups = [name for name, members in view.groups.items() if business_id in members]
    users = (user for user in Users(view.home.data).all() if user.role >= Role.MANAGER)
    return list(dict.fromkeys(user.name for user in users if user.groups is None or any(map(user.is_in, groups))))

"""Inviting people, and changing what they may do. A group's owner sees only those who are in no other group."""

from dataclasses import replace
from typing import cast, get_args

from starlette.responses import Response

from review_pipeline.access.accounts import INVITATION_LIFETIME
from review_pipeline.app.context import RequestContext
from review_pipeline.app.editing import Values, edited, shown
from review_pipeline.app.routing import get, post
from review_pipeline.common.errors import FieldErrors, UserError
from review_pipeline.config.app_address import public_url
from review_pipeline.config.roles import Role, RoleName
from review_pipeline.config.users import HOME_OWNER, User
from review_pipeline.queries.scope import NotFound
from review_pipeline.reviews.groups import group_key

_PATH = "/settings/users"


def listing(context: RequestContext) -> Response:
    _refuse_in_demo(context)
    accounts = context.site.accounts
    return context.page(
        "settings/users.html",
        users=[user for user in accounts.users.all() if context.user.manages(user)],
        signed_in={session.user_id for session in accounts.sessions.all()},
        invited={link.user_id for link in accounts.links.all()},
        mail_problem=context.site.link_mailer.problem,
        is_public=bool(public_url(context.home)),
    )


def invite(context: RequestContext) -> Response:
    _refuse_in_demo(context)
    values = {name: context.text(name) for name in ("role", "email", "everywhere")}
    with context.site.editing:
        user = _with(context, User(context.text("name"), "viewer", ()), values | {"groups": context.texts("groups")})
        user = context.site.accounts.users.save(user, by=context.user)
    return _show_new_link(context, user)


def show(context: RequestContext) -> Response:
    user = _find(context)
    current = _values(context, user)
    return context.page(
        "settings/user.html",
        user=user,
        current=current,
        shown=shown(context, current),
        sessions=context.site.accounts.sessions.of(user.id),
        link_days=INVITATION_LIFETIME.days,
        is_public=bool(public_url(context.home)),
    )


def save(context: RequestContext) -> Response:
    accounts = context.site.accounts
    with context.site.editing:
        current = _values(context, before := _find(context))
        if before.id == context.user.id:  # Nobody changes their own role or groups.
            user = replace(before, **edited(context, {"email": before.email}))
        else:
            user = _with(context, before, {**current, **edited(context, current)})
        user = accounts.users.save(user, by=context.user)
        if user.sees_more_than(before):
            # An owner of their earlier groups can make their link, and so may be signed in as them.
            accounts.sign_out(user)
            check = f" Check that {user.email} is theirs, since links are sent there." if user.email else ""
            flash = f"Saved. {user.name} now sees more places, so is signed out and needs a new link.{check}"
            return context.redirect(f"{_PATH}/{user.id}", flash)
        if before.email not in ("", user.email):
            accounts.links.revoke(*accounts.links.of(user.id))  # One may have gone to the wrong address.
    return context.redirect(_PATH, "Saved.")


def new_link(context: RequestContext) -> Response:
    return _show_new_link(context, _find(context))


def end_session(context: RequestContext) -> Response:
    user, sessions = _find(context), context.site.accounts.sessions
    sessions.revoke(*(each for each in sessions.of(user.id) if each.id == context.text("session")))
    return context.redirect(f"{_PATH}/{user.id}", "That browser is signed out.")


def remove(context: RequestContext) -> Response:
    with context.site.editing:
        if (user := _find(context)).id == context.user.id:
            raise UserError("You cannot remove yourself. Ask another owner.")
        context.site.accounts.remove(user)
    return context.redirect(_PATH, f"{user.name} is removed, and signed out everywhere.")


def _show_new_link(context: RequestContext, user: User) -> Response:
    return context.redirect(f"{_PATH}/{user.id}", "The link is ready.", link=context.site.accounts.invitation(user))


def _find(context: RequestContext) -> User:
    _refuse_in_demo(context)
    user = context.site.accounts.users.get(context.path["user_id"])
    if not user or user == HOME_OWNER or not context.user.manages(user):
        raise NotFound("There is no such user.")
    return user


def _values(context: RequestContext, user: User) -> Values:
    groups = [name for name in context.view.groups if user.groups and user.is_in(name)]
    return {"role": user.role_name, "email": user.email, "everywhere": "on" * (user.groups is None), "groups": groups}


def _with(context: RequestContext, user: User, values: Values) -> User:
    """The user with the form's values. The whole home is only ever given by its own tick, and by an operator."""
    known = {group_key(name): name for name in context.view.groups}
    keys, is_everywhere = list(dict.fromkeys(map(group_key, values["groups"]))), bool(values["everywhere"])
    if values["role"] not in get_args(RoleName):
        raise FieldErrors({"role": "Choose a role."})
    if not known.keys() >= set(keys) or (is_everywhere and not context.is_operator):
        raise FieldErrors({"groups": "Choose among these."})
    if is_everywhere == bool(keys):
        raise FieldErrors({"groups": "Tick “Every place” or groups, not both." if keys else "Tick at least one."})
    groups = None if is_everywhere else tuple(known[key] for key in keys)
    return replace(user, role_name=cast(RoleName, values["role"]), groups=groups, email=str(values["email"]))


def _refuse_in_demo(context: RequestContext) -> None:
    if context.is_demo:
        raise UserError("The demo has no users. Leave it to invite someone to your own places.")


ROUTES = [
    get(_PATH, listing, role=Role.OWNER),
    post(_PATH, invite, listing, role=Role.OWNER),
    get(_PATH + "/{user_id}", show, role=Role.OWNER),
    post(_PATH + "/{user_id}", save, show, role=Role.OWNER),
    post(_PATH + "/{user_id}/link", new_link, role=Role.OWNER),
    post(_PATH + "/{user_id}/end", end_session, role=Role.OWNER),
    post(_PATH + "/{user_id}/remove", remove, role=Role.OWNER),
]

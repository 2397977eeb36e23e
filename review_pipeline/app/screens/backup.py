"""Choosing where the backup goes, in the settings and in the guide, and restoring an empty home from one."""

from starlette.responses import Response

from review_pipeline.actions import restore as restoring
from review_pipeline.actions.backup import back_up, choose_backup_folder, typed_folder
from review_pipeline.actions.configuring import change_settings, has_key
from review_pipeline.app.context import RequestContext
from review_pipeline.app.drives import likely_folders
from review_pipeline.app.editing import Values, refuse_if_changed, shown
from review_pipeline.app.forms import blaming
from review_pipeline.app.routing import get, post
from review_pipeline.archive.backup import backups_in
from review_pipeline.archive.backup_location import chosen_folder, read_state
from review_pipeline.archive.locks import COMMAND_LOCK
from review_pipeline.common.errors import UserError
from review_pipeline.config.roles import Role
from review_pipeline.config.variables import is_demo
from review_pipeline.queries.backup import backup_note, backup_summary


def settings(context: RequestContext) -> Response:
    home, archive = context.home, context.view.archive
    return context.page(
        "backup/settings.html",
        is_invented=is_demo(home.settings_file),
        is_restoring=read_state(home).is_restoring,
        folder=chosen_folder(home),
        note=backup_note(home, archive),
        summary=backup_summary(home, archive),
        drives=likely_folders(),
        shown=shown(context, _values(context)),
    )


def choose(context: RequestContext) -> Response:
    _choose_and_back_up(context)
    return context.redirect("/settings/backup", "The backup is made. Each check now adds to it.")


def guide(context: RequestContext) -> Response:
    return context.page("backup/guide.html", drives=likely_folders(), shown=shown(context, _values(context)))


def choose_in_guide(context: RequestContext) -> Response:
    _choose_and_back_up(context)
    return context.redirect("/setup/messages", "The backup folder works, and is saved.")


def _choose_and_back_up(context: RequestContext) -> None:
    with blaming("folder"):
        folder = typed_folder(context.home, context.text("folder") or context.text("drive"))
        with context.site.editing:
            refuse_if_changed(context, _values(context))
            context.view.home = choose_backup_folder(context.home, context.view.archive, folder)
        back_up(context.home, context.view.archive)


def _values(context: RequestContext) -> Values:
    return {"folder": str(chosen_folder(context.home.reread()) or "")}


def back_up_now(context: RequestContext) -> Response:
    try:
        count = back_up(context.home, context.view.archive)
    except UserError:  # The page says why.
        count = None
    return context.redirect("/settings/backup", "No backup was made." if count is None else "The backup is up to date.")


def turn_off(context: RequestContext) -> Response:
    with context.site.editing:
        refuse_if_changed(context, _values(context))
        change_settings(context.home, backup_folder="")
    return context.redirect("/settings/backup", "Backups are off. What was copied stays where it is.")


def restore_form(context: RequestContext) -> Response:
    """The restore page, with the backups found on the likely drives and in the folder that was typed."""
    typed = [typed_folder(context.home, text) for text in [context.text("folder").strip("\"'“” ")] if text]
    found = (backup for folder in (*typed, *likely_folders()) for backup in backups_in(folder))
    return context.page(
        "backup/restore.html",
        can_restore=not context.is_demo and restoring.may_restore_into(context.home, context.view.archive),
        backups={backup.folder: restoring.describe(backup) for backup in found},
    )


def restore(context: RequestContext) -> Response:
    if context.is_demo:
        raise UserError("Leave the demo first.")
    with blaming("folder"):
        folder = typed_folder(context.home, context.text("folder"))
        if len(backups_in(folder)) > 1:
            raise UserError("That folder holds several backups. Choose one of those listed above.")
        backup = restoring.find_only_backup(folder)
        with context.view.archive.locks.hold(COMMAND_LOCK):
            restored = restoring.restore(context.home, context.view.archive, backup)
    context.view.home = restored.home
    context.refresh_tables()
    return context.page(
        "backup/restored.html",
        restored=restored,
        description=restoring.describe(backup),
        needs_key=restored.home.settings.places and not restored.home.settings.offline and not has_key(restored.home),
    )


ROUTES = [
    get("/settings/backup", settings, role=Role.OPERATOR),
    post("/settings/backup", choose, settings, role=Role.OPERATOR),
    post("/settings/backup/now", back_up_now, settings, role=Role.OPERATOR),
    post("/settings/backup/off", turn_off, settings, role=Role.OPERATOR),
    get("/setup/backup", guide, role=Role.OPERATOR),
    post("/setup/backup", choose_in_guide, guide, role=Role.OPERATOR),
    get("/setup/restore", restore_form, role=Role.OPERATOR),
    post("/setup/restore", restore, restore_form, role=Role.OPERATOR),
]

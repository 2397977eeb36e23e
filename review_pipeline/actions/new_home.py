"""Making what a home lacks, before any work that writes to it."""

from review_pipeline.archive.backup_location import recover_lost_archive
from review_pipeline.archive.opening import open_archive
from review_pipeline.config.home import Home
from review_pipeline.config.users import Users
from review_pipeline.text.lists.presets import install_lists


def prepare_home(home: Home) -> Home:
    """Makes whatever the home lacks. Call it before any work that writes."""
    archive = open_archive(home)
    if home.settings.backup_folder and archive.is_new:  # Before anything is bought a second time.
        recover_lost_archive(home, archive)
    archive.mark_format()
    install_lists(home.keywords_file, home.aspects_file, home.settings.preset)
    if (users := Users(home.data)).exist():
        with home.settings_lock():
            users.keep_groups(home.reread().settings.groups)  # A group may have been deleted by hand.
    return home.create()

"""Who did what and when, in a page's words. Screens and templates reach it as `context.work`."""

from review_pipeline.outputs.formats import day, day_and_time
from review_pipeline.queries.shared_work import SharedText, SharedWork
from review_pipeline.reviews.user_actions import ActionKind, UserAction


class PageWork(SharedWork):
    def by(self, action: UserAction) -> str:
        """Such as "by Maria on Fri, Mar 6, 2026 at 9:05 am". In a home of one person, only "on Mar 6, 2026"."""
        at = action.at.astimezone(self._view.home.settings.calendar.zone)
        return f"by {self.team.name(action.actor)} on {day_and_time(at)}" if self.team.is_shared else f"on {day(at)}"

    def set_aside(self, action: UserAction) -> str:
        """How a review or another item left the lists, as a sentence."""
        if action.kind is ActionKind.DISMISSAL and "item" not in action.facts:
            return f"{'Marked as replied' if action.facts.get('is_replied') else 'Dismissed'} {self.by(action)}."
        return f"Marked as handled {self.by(action)}."

    def clash_title(self, text: SharedText) -> str:
        if not text.saved:
            return ""
        where = " in another tab" * (text.saved.actor == self.team.actor)
        return f"Another text was saved{where} {self.by(text.saved)}:"

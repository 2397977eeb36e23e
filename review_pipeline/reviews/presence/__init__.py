"""Whether Google still shows each review, and how far the pulls have looked. docs/history.md has the short account.

Even a valid pull often holds fewer reviews than Google's total, so one absence proves little. A review is removed only
when two plans, a day or more apart, lacked it, and all that time Google's own counts had no room for it. Where Google
gives a count for each rating, the review's own rating is tested, so a late one-star review cannot hide the loss of a
five-star one.

The words used here:

plan       The requests of one run for one place. Its pages count as one pull.
scan       A walk down the newest-first list from its head, which may take several plans.
count      One of Google's figures: the total, or that of one rating.
shortfall  The reviews that a count includes, but that no pull returns.
room       What a count holds beyond the live reviews and its shortfall: missing reviews that it may still include.
lag        The time, up to two weeks, that a count takes to follow the list.
slip       A review that one page left out by mistake. A skip is one that the source leaves out for weeks.
agreement  An unbroken run of plans in which the counts had no room for a missing review.
dormant    Missing, but given room for so long that it is taken to be counted.

`tracker` takes each pull. `absences` marks what it lacks as missing, `verdicts` confirms removals and `withdrawals`
takes them back, all in the `ledger`.
"""

"""Every table, declared once. DDL, key checks, Dagster's column docs and the data dictionary come from here."""

from review_pipeline.common.errors import UserError
from review_pipeline.warehouse.schema import Column, Kind, Table

TEXT, INTEGER, FLOAT, BOOLEAN = Kind.TEXT, Kind.INTEGER, Kind.FLOAT, Kind.BOOLEAN
DATE, TIMESTAMP, JSON = Kind.DATE, Kind.TIMESTAMP, Kind.JSON

PLACE_ID = Column("place_id", TEXT, "Google's id of the place, or for a listing elsewhere one such as yelp~ChIJ….")
PULL_ID = Column("pull_id", TEXT, "The pull, as in raw_pulls.")
OBSERVED_AT = Column("observed_at", TIMESTAMP, "When the pull saw Google, in UTC.")
REVIEW_ID = Column("review_id", TEXT, "The review's key within its place: Google's id where a source gave one.")
VERSION_ID = Column("version_id", TEXT, "One wording of one review. Join to reviews_local on it to count reviews once.")
WEEK = Column("week", DATE, "The Friday that starts the week of reviewed_at.")
REVIEWED_AT = Column("reviewed_at", TIMESTAMP, "When this version was posted or last edited, in UTC.")
LABEL = Column("label", TEXT, "positive, negative, neutral or mixed.")
SCORER = Column("scorer", TEXT, "What read the text.")
STATUS = Column("status", TEXT, "live, missing (absent once, no alarm) or removed (no longer shown, confirmed).")
OF_VERSION = (PLACE_ID, VERSION_ID, REVIEW_ID, WEEK, REVIEWED_AT)

RAW_PULLS = Table(
    "raw_pulls",
    "One row per pull: an answer from Outscraper, one place of an imported file, or a mark on one of those.",
    key=("place_id", "pull_id"),
    columns=(
        PLACE_ID,
        Column("pull_id", TEXT, "The pull's key."),
        OBSERVED_AT,
        Column("source", TEXT, "api, import, retraction, reinstatement, outage or sighting."),
        Column("outcome", TEXT, "ok, or why the pull holds no reviews."),
        Column("message", TEXT, "What went wrong with the pull or with some of its records."),
        Column("reason", TEXT, "Why the pull was bought."),
        Column("review_count", INTEGER, "Usable reviews in the pull."),
        Column("billed_count", INTEGER, "Reviews counted against the budget."),
        Column("file_name", TEXT, "The imported file."),
        Column("file_sha256", TEXT, "SHA-256 of the imported file, which the archive keeps."),
        Column("header", JSON, "The archive's header for the pull: format version, request and delivery."),
        Column("body", JSON, "The answer. For a spreadsheet or a file of several places, this place's rows as JSON."),
        Column("body_gzip_base64", TEXT, "The exact bytes of the body, gzipped, in Base64."),
        Column("sha256", TEXT, "SHA-256 of the exact bytes of the body."),
    ),
)

PARSED_REVIEWS = Table(
    "parsed_reviews",
    "One row per version of a review: an edit adds a row and the old one stays.",
    key=("place_id", "version_id"),
    time_column="reviewed_at",
    columns=(
        *OF_VERSION,
        Column("version_number", INTEGER, "1 for the oldest known version of the review; the highest is current."),
        Column("review_rating", INTEGER, "Stars, 1 to 5."),
        Column("review_text", TEXT, "The author's own words, after any title; null when there are only stars."),
        Column("review_text_translated", TEXT, "Google's translation, where the source held one."),
        Column("review_timestamp", INTEGER, "reviewed_at in epoch seconds."),
        Column("review_datetime_utc", TEXT, "reviewed_at as Outscraper spells it: MM/DD/YYYY HH:MM:SS."),
        Column("review_link", TEXT, "The review's address on Google."),
        Column("review_likes", INTEGER, "Likes."),
        Column("review_img_url", TEXT, "The first picture."),
        Column("review_img_urls", JSON, "Every picture."),
        Column("review_photo_ids", JSON, "Ids of the pictures."),
        Column("review_questions", JSON, "Sub-ratings and answers to the site's questions, such as Service or Rooms."),
        Column("review_pagination_id", TEXT, "Outscraper's cursor; not a key."),
        Column("author_id", TEXT, "The author's id: 21 digits, too long for a number."),
        Column("author_title", TEXT, "The author's display name."),
        Column("author_link", TEXT, "The author's profile."),
        Column("author_image", TEXT, "The author's picture."),
        Column("author_reviews_count", INTEGER, "Reviews that the author has written anywhere."),
        Column("author_ratings_count", INTEGER, "Ratings that the author has given anywhere."),
        Column("owner_answer", TEXT, "The owner's latest known reply."),
        Column("owner_answered_at", TIMESTAMP, "When the owner replied, in UTC. Before reviewed_at after an edit."),
        Column("owner_answer_timestamp", INTEGER, "owner_answered_at in epoch seconds."),
        Column("owner_answer_timestamp_datetime_utc", TEXT, "owner_answered_at as Outscraper spells it."),
        Column("google_id", TEXT, "The place's id in its 0x…:0x… form."),
        Column("reviews_id", TEXT, "Another id of the place, not of the review."),
        Column("other_fields", JSON, "Review fields that have no column of their own."),
        Column("review_title", TEXT, "The review's title, on a site that has them."),
        Column("original_rating", TEXT, "The score as given, where the site has no five stars: 9/10, recommended."),
    ),
)

PLACES = Table(
    "places",
    "One row per place: its settings and the latest that Google showed of it.",
    key=("place_id",),
    columns=(
        PLACE_ID,
        Column("place_name", TEXT, "The name from the settings, else Google's, else the id."),
        Column("place_rating", FLOAT, "Google's latest average rating."),
        Column("place_review_count", INTEGER, "Google's latest total."),
        Column("timezone", TEXT, "The zone of the place's local times."),
        Column("is_competitor", BOOLEAN, "Whether the settings mark it as a competitor."),
        Column("is_tracked", BOOLEAN, "Whether it is in the settings, and so is pulled."),
        Column("last_pulled_at", TIMESTAMP, "The latest pull or import that held reviews or totals, in UTC."),
        Column("covered_until", TIMESTAMP, "The history is known without gaps up to here, in UTC."),
        Column("is_removed", BOOLEAN, "Whether you removed it or deleted it from the settings. No page shows it."),
        Column("site", TEXT, "Where its reviews are published: google, yelp, tripadvisor and so on."),
        Column("business_id", TEXT, "The place_id of its business's main listing; on Google, its own."),
    ),
)

PLACE_GROUPS = Table(
    "place_groups",
    "One row per tracked place and group that holds it. A competitor is in the groups of its places.",
    key=("place_id", "group_name"),
    columns=(PLACE_ID, Column("group_name", TEXT, "The group, as the settings first spell it.")),
)

PLACE_COMPETITORS = Table(
    "place_competitors",
    "One row per tracked competitor and place that it belongs to. One without rows is beside every place.",
    key=("place_id", "competitor_of"),
    columns=(PLACE_ID, Column("competitor_of", TEXT, "The id of the place that it competes with.")),
)

REVIEWS_LOCAL = Table(
    "reviews_local",
    "One row per review, in its latest version, with times on the place's clock. A view.",
    key=("place_id", "review_id"),
    time_column="reviewed_at",
    columns=(
        *OF_VERSION,
        Column("reviewed_at_local", TIMESTAMP, "reviewed_at as wall-clock time in the place's zone."),
        *(
            column
            for column in PARSED_REVIEWS.columns
            if column.name.startswith(("review_rating", "review_text", "review_link", "author_id", "author_title"))
            or column.name in ("owner_answer", "owner_answered_at")
        ),
        Column("owner_answered_at_local", TIMESTAMP, "owner_answered_at as wall-clock time in the place's zone."),
        Column("is_edited", BOOLEAN, "Whether an earlier version is known."),
        STATUS,
        *PLACES.columns[1:6],
        *(column for column in PLACES.columns if column.name in ("site", "business_id")),
        *(column for column in PARSED_REVIEWS.columns if column.name in ("review_title", "original_rating")),
    ),
)

REVIEW_STATUS = Table(
    "review_status",
    "One row per review: whether Google still shows it.",
    key=("place_id", "review_id"),
    columns=(
        PLACE_ID,
        REVIEW_ID,
        STATUS,
        Column("first_seen_at", TIMESTAMP, "The first pull that held it, in UTC."),
        Column("last_seen_at", TIMESTAMP, "The last pull that held it, in UTC."),
        Column("last_seen_pull_id", TEXT, "That last pull."),
        Column("first_missing_at", TIMESTAMP, "The first pull since then that should have held it, in UTC."),
        Column("first_missing_pull_id", TEXT, "That first pull."),
        Column("removed_at", TIMESTAMP, "When its absence was confirmed, in UTC."),
        Column("removed_pull_id", TEXT, "The pull that confirmed it."),
        Column("doubt", TEXT, "For a missing review: why Google's counts cannot tell whether it is the one that went."),
        Column("owner_saw_at", TIMESTAMP, "When you said that you can still see it, in UTC, while that keeps it live."),
    ),
)

REVIEW_EVENTS = Table(
    "review_events",
    "One row per change to a review, as a pull revealed it.",
    key=("place_id", "review_id", "pull_id", "kind"),
    columns=(
        PLACE_ID,
        REVIEW_ID,
        PULL_ID,
        OBSERVED_AT,
        Column(
            "kind", TEXT, "new, edited, replied, missing, removed, restored, or withdrawn (removed no longer holds)."
        ),
        Column("version_id", TEXT, "The review's latest version after the change."),
        Column("is_backlog", BOOLEAN, "Whether a first load or an import revealed it, so that it is not news."),
    ),
)

PLACE_SNAPSHOTS = Table(
    "place_snapshots",
    "One row per pull: what Google said of the place, beside what we then believed.",
    key=("place_id", "pull_id"),
    columns=(
        PLACE_ID,
        PULL_ID,
        OBSERVED_AT,
        Column("place_name", TEXT, "Google's name for the place."),
        Column("place_rating", FLOAT, "Google's average rating."),
        Column("place_review_count", INTEGER, "Google's total."),
        *(Column(f"reviews_per_score_{n}", INTEGER, f"Google's count of {n}-star reviews.") for n in range(1, 6)),
        Column("returned_count", INTEGER, "Usable reviews in this pull."),
        Column("live_count", INTEGER, "Reviews that we believed to be shown after this pull."),
        Column("fault", TEXT, "Why the pull is suspect: short, or its outcome. Null for a valid pull."),
        Column("full_address", TEXT, "The address."),
        Column("category", TEXT, "The kind of business."),
        Column("phone", TEXT, "The telephone number."),
        Column("site", TEXT, "The website."),
        Column("location_link", TEXT, "The place on Google Maps."),
        Column("details", JSON, "Every place field that the pull held."),
    ),
)

KEYWORD_MENTIONS = Table(
    "keyword_mentions",
    "One row per mention of a keyword in a version's text.",
    key=("place_id", "version_id", "keyword", "start_offset"),
    time_column="reviewed_at",
    columns=(
        *OF_VERSION,
        Column("keyword", TEXT, "The keyword, as in keywords.csv."),
        Column("category", TEXT, "Its category."),
        Column("sentence_id", INTEGER, "The sentence's position in the text, from 0."),
        Column("sentence_text", TEXT, "The sentence."),
        Column("match_text", TEXT, "The words that matched: review_text[start_offset:end_offset]."),
        Column("start_offset", INTEGER, "The first character of the match in review_text, from 0."),
        Column("end_offset", INTEGER, "The character after the match."),
        Column("label", TEXT, "The sentiment of the mention's own clause; null until scored."),
    ),
)

REVIEW_SENTIMENT = Table(
    "review_sentiment",
    "One row per version with text: its overall sentiment, from the words alone.",
    key=("place_id", "version_id"),
    time_column="reviewed_at",
    columns=(
        *OF_VERSION,
        LABEL,
        Column("score", FLOAT, "From -1 (negative) to 1 (positive)."),
        SCORER,
        Column("language", TEXT, "The text's language (ISO 639-1); null where the text does not tell."),
        Column("aspects_read", BOOLEAN, "Always true: aspects are read in every language."),
    ),
)

REVIEW_ASPECTS = Table(
    "review_aspects",
    "One row per version and aspect that it speaks of.",
    key=("place_id", "version_id", "aspect"),
    time_column="reviewed_at",
    columns=(
        *OF_VERSION,
        Column("aspect", TEXT, "The aspect, as in aspects.csv."),
        LABEL,
        Column("quote", TEXT, "The exact words of the review that speak of it."),
        SCORER,
    ),
)

PLACE_INSIGHTS = Table(
    "place_insights",
    "One row per top issue or strength of a place, up to three of each.",
    key=("place_id", "kind", "position"),
    columns=(
        PLACE_ID,
        Column("kind", TEXT, "issue or strength."),
        Column("position", INTEGER, "1 for the one that matters most."),
        Column("aspect", TEXT, "The aspect."),
        Column("review_count", INTEGER, "Reviews that complain of it (an issue) or praise it (a strength)."),
        Column("mention_count", INTEGER, "Reviews that speak of the aspect at all."),
        Column("read_count", INTEGER, "Reviews whose aspects could be read."),
        Column("left_out_count", INTEGER, "Always 0: aspects are read in every language."),
        Column("trend", TEXT, "rising, falling or steady; null with too few reviews to tell."),
        Column("quotes", JSON, "A list of {review_id, quote}."),
        Column("summary", TEXT, "One or two sentences: extractive, or written by Cortex from the quotes."),
        Column("remedy", TEXT, "Cortex's suggestion for an issue."),
    ),
)

KEY_PHRASES = Table(
    "key_phrases",
    "One row per frequent, meaningful word or phrase in a place's current reviews.",
    key=("place_id", "phrase"),
    columns=(
        PLACE_ID,
        Column("phrase", TEXT, "The word or phrase."),
        Column("review_count", INTEGER, "Current reviews that hold it."),
        Column("is_name", BOOLEAN, "Whether it looks like a person's name."),
        Column("is_suggested", BOOLEAN, "Whether it is worth adding to keywords.csv, which lacks it."),
    ),
)

OF_THEME = (
    Column("theme_id", TEXT, "The theme's lasting key. One of the catalogue has the same key at every place."),
    Column("kind", TEXT, "complaint or praise."),
    Column("origin", TEXT, "catalogue, own (you added it) or discovered (the catalogue lacks it)."),
    Column("label", TEXT, "Its name; for a discovered theme, one reviewer's own words."),
    Column("remedy", TEXT, "What to do about a complaint; null for praise and for a discovered theme."),
)

THEME_MENTIONS = Table(
    "theme_mentions",
    "One row per specific complaint or praise that a current review makes, however rare it is at that place.",
    key=("place_id", "review_id", "theme_id"),
    columns=(
        *OF_VERSION,
        *OF_THEME,
        Column("quote", TEXT, "The exact words of the review that say it most clearly."),
        Column("certainty", FLOAT, "How sure the match is, up to 1. It orders one theme's reviews."),
    ),
)

THEMES = Table(
    "themes",
    "One row per specific complaint or praise that recurs in a place's current reviews, up to ten of each.",
    key=("place_id", "theme_id"),
    columns=(
        PLACE_ID,
        *OF_THEME,
        Column("problem", TEXT, "The catalogue's name for it, for praise too; null if it is not of the catalogue."),
        Column("position", INTEGER, "1 for the one of its kind that the most reviews make. Discovered ones come last."),
        Column("review_count", INTEGER, "Current reviews that say it, in any language, less those of a burst."),
        Column("trend", TEXT, "rising, falling or steady; null with too few reviews to tell."),
        Column("is_new", BOOLEAN, "Whether it became a theme in the four weeks up to the place's newest review."),
        Column("first_said_at", TIMESTAMP, "The time of the oldest of those reviews, in UTC."),
        Column("reviews", JSON, "Every one of them, as a list of {review_id, quote}, the clearest first."),
    ),
)

PERSON_MENTIONS = Table(
    "person_mentions",
    "One row per person named in a current review.",
    key=("place_id", "review_id", "person"),
    columns=(
        *OF_VERSION,
        Column("person", TEXT, "One name for all of the person's spellings, or the one in people.csv."),
        Column("spelling", TEXT, "The name as this review spells it."),
        Column("label", TEXT, "positive, negative, neutral or mixed: what the review says of the person."),
        Column("quote", TEXT, "The exact words that say so, by name or by pronoun."),
    ),
)

PLACE_MONTHS = Table(
    "place_months",
    "One row per place and local month, from its first review to its latest pull: the figures of `report --month`.",
    key=("place_id", "month"),
    columns=(
        PLACE_ID,
        Column("month", DATE, "The month's first day, on the place's clock."),
        Column("is_complete", BOOLEAN, "False if the place's data ends before the month does, or may lack some of it."),
        Column("review_count", INTEGER, "Current reviews posted or last edited in the month."),
        Column("average_rating", FLOAT, "Their average stars; null without any."),
        *(Column(f"stars_{n}_count", INTEGER, f"Those with {n} of 5 stars.") for n in range(1, 6)),
        Column("text_count", INTEGER, "Those with text."),
        Column("scored_count", INTEGER, "Those whose text has been scored."),
        Column("positive_count", INTEGER, "Those whose text is positive."),
        Column("negative_count", INTEGER, "Those whose text is negative."),
        Column("replied_count", INTEGER, "Those that have a reply by now."),
        Column("median_reply_hours", FLOAT, "From review to reply, without replies older than their review's edit."),
        Column(
            "removed_count",
            INTEGER,
            "Removed reviews of any date that first went missing in it; null if no pull could tell.",
        ),
        Column("place_rating", FLOAT, "Google's rating at the month's last valid pull; null without one."),
        Column("place_review_count", INTEGER, "Google's total at that pull."),
    ),
)

CASES = Table(
    "cases",
    "One row per case and review: a request to Google to restore the review, or to take it down.",
    key=("place_id", "case_id", "review_id"),
    columns=(
        PLACE_ID,
        Column("case_id", TEXT, "The case's key."),
        Column("review_id", TEXT, "As in reviews_local; entered-… while only a screenshot shows the review."),
        Column("kind", TEXT, "restore or report."),
        Column("status", TEXT, "open, sent, appealed, won, lost or dropped."),
        Column("reason", TEXT, "For a report: the policy that the review breaks."),
        Column("google_case_number", TEXT, "The number that Google gave the case."),
        Column("is_entered", BOOLEAN, "Whether the review was entered from a customer's screenshot."),
        Column("opened_at", TIMESTAMP, "When the case was opened, in UTC."),
        Column("sent_at", TIMESTAMP, "When it was sent to Google, in UTC."),
        Column("appealed_at", TIMESTAMP, "When this review was appealed, in UTC."),
        Column("answer_due_at", TIMESTAMP, "When Google's answer counts as overdue, in UTC; null if none is awaited."),
        Column("closed_at", TIMESTAMP, "When it was won, lost or dropped, in UTC."),
        Column("won_pull_id", TEXT, "The pull that showed the win; null for one that you recorded yourself."),
        Column("notes", JSON, "The case's notes, as a list of {at, text}."),
    ),
)

ALARMS = Table(
    "alarms",
    "One row per alarm that a place of your own has raised, however long ago. It follows its reviews' latest wording.",
    key=("place_id", "alarm_id"),
    columns=(
        PLACE_ID,
        Column("alarm_id", TEXT, "Its key within its place: the kind and its first review, or a fall's day."),
        Column("kind", TEXT, "grave (one review), burst (of low stars), fall (of the rating) or sweep (of removals)."),
        Column("raised_at", TIMESTAMP, "The pull that raised it, or that last added to it, in UTC."),
        Column("reviews", JSON, "Its reviews, as a list of review_id."),
        Column("details", JSON, "The figures and words that pages and messages quote. Its fields may change."),
        Column("handled_at", TIMESTAMP, "When a grave review or a burst was dismissed or marked as handled, in UTC."),
    ),
)

REVIEW_TRIAGE = Table(
    "review_triage",
    "One row per current review: what kind it is, and whether it waits for a reply.",
    key=("place_id", "review_id"),
    columns=(
        PLACE_ID,
        REVIEW_ID,
        VERSION_ID,
        REVIEWED_AT,
        Column("review_rating", INTEGER, "Stars, 1 to 5."),
        Column(
            "kind",
            TEXT,
            "The first that fits: grave (injury, safety, discrimination or legal action), burst (part of one), "
            "rating_only (no text), complaint (1 or 2 stars, or negative), mixed (3 stars, or more with a complaint "
            "among the praise) or praise.",
        ),
        Column(
            "needs_reply",
            BOOLEAN,
            "Whether it has no reply since its last edit. False if dismissed, or a competitor's.",
        ),
        Column("is_dismissed", BOOLEAN, "Whether it would wait for a reply, had you not dismissed it."),
        Column("is_in_burst", BOOLEAN, "Whether it is part of a burst, even if grave. No theme or fix counts it."),
    ),
)

FIXES = Table(
    "fixes",
    "One row per change that you recorded, with its complaint in the half year before and since. Bursts do not count.",
    key=("place_id", "fix_id"),
    columns=(
        PLACE_ID,
        Column("fix_id", TEXT, "The fix's key."),
        Column("fixed_on", DATE, "The day of the change, on the place's clock. Its reviews count as since."),
        Column("description", TEXT, "What you changed."),
        Column("verdict", TEXT, "better, back, too_early, unclear or too_few (too little before it to compare)."),
        Column("theme_id", TEXT, "The complaint, as in theme_mentions; or asking, for starting to ask for reviews."),
        Column("origin", TEXT, "As in theme_mentions; null for a discovered theme that is no longer found."),
        Column("label", TEXT, "The complaint's name."),
        Column("praise_label", TEXT, "The name of the opposite praise; null if the catalogue has none."),
        *(
            Column(f"{side}_{name}_count", INTEGER, description)
            for side in ("before", "since")
            for name, description in (
                ("review", f"Current written reviews {side} it that have been read; for asking, all new on Google."),
                ("complaint", "Those that make the complaint."),
                ("praise", "Those with the opposite praise; null if there is no such praise."),
            )
        ),
        Column("counted_until", DATE, "The day of the newest review since. The complaint's next fix ends the count."),
        Column("reviews", JSON, "Under before and since: the ids of written, and the quotes of complaints and praise."),
        Column("counted_from", DATE, "Only for asking: every review is held from this day to counted_until."),
    ),
)

REPLY_CHECKS = Table(
    "reply_checks",
    "One row per reply of yours, where reviewers are patients: what the privacy check found in it.",
    key=("place_id", "review_id"),
    columns=(
        PLACE_ID,
        REVIEW_ID,
        REVIEWED_AT,
        Column("finding", TEXT, "care if it speaks of someone's care, patient if it suggests one, or else null."),
        Column("is_cleared", BOOLEAN, "Whether you said that you have dealt with it."),
        Column("is_read", BOOLEAN, "Whether the language model has read it too, besides the patterns."),
    ),
)

ARCHIVE_RECORDS = Table(
    "archive_records",
    "One row per part of an archive file other than a pull: the second copy of orders, spending and imported files.",
    key=("path", "part"),
    columns=(
        Column("folder", TEXT, "The file's folder in the archive."),
        Column("path", TEXT, "The file's path in the archive."),
        Column("part", INTEGER, "The part's position in the file, from 0."),
        Column("content_base64", TEXT, "The part's bytes, in Base64."),
    ),
)

TEXT_RESULTS = Table(
    "text_results",
    "One row per text and task that a scorer has done, so that none is done twice.",
    key=("cache_key", "text_sha256"),
    columns=(
        Column("cache_key", TEXT, "The scorer, the task and whatever else decides the result."),
        Column("text_sha256", TEXT, "SHA-256 of the text."),
        Column("result_json", TEXT, "The result."),
    ),
)

SLICE_INPUTS = Table(
    "slice_inputs",
    "One row per table, place and week: a fingerprint of what the slice was derived from.",
    key=("table_name", "place_id", "week_start"),
    time_column="week_start",
    columns=(
        Column("table_name", TEXT, "The derived table."),
        PLACE_ID,
        Column("week_start", TIMESTAMP, "The start of the week in UTC; 1970 for tables that hold places whole."),
        Column("fingerprint", TEXT, "Differs from the fingerprint of today's inputs when the slice is out of date."),
    ),
)

PLACE_HEALTH = Table(
    "place_health",
    "One row per place: its health when a run last looked. The checks read it; `status` works it out afresh.",
    key=("place_id",),
    columns=(
        PLACE_ID,
        Column("state", TEXT, "fine, never pulled, failing, held back, overdue, emptied or moved."),
        Column("since", TIMESTAMP, "Since when, in UTC."),
        Column("problem", TEXT, "What is wrong and what to do; null if fine."),
        Column("notes", TEXT, "What else is worth knowing of its latest pull."),
    ),
)

CORTEX_ANSWERS = Table(
    "cortex_answers",
    "One row per answer or failure from Cortex: an index of the archive's cortex folder.",
    key=("question", "text_sha256", "path"),
    columns=(
        Column("question", TEXT, "A hash of the function, model, prompt and aspect list."),
        Column("text_sha256", TEXT, "SHA-256 of the text that was asked about."),
        Column("folder", TEXT, "The folder of the archive file."),
        Column("path", TEXT, "The archive file that holds the answer."),
        Column("budget_month", TEXT, "The month in which it was asked, as YYYY-MM."),
        Column("answer_json", TEXT, "The answer; null for a failure."),
        Column("error", TEXT, "Why the row failed."),
    ),
)

# What users query, in the order of the graph.
PUBLIC = (
    RAW_PULLS,
    PARSED_REVIEWS,
    REVIEWS_LOCAL,
    PLACES,
    REVIEW_STATUS,
    REVIEW_EVENTS,
    PLACE_SNAPSHOTS,
    KEYWORD_MENTIONS,
    REVIEW_SENTIMENT,
    REVIEW_ASPECTS,
    PLACE_INSIGHTS,
    KEY_PHRASES,
    THEME_MENTIONS,
    THEMES,
    PERSON_MENTIONS,
    PLACE_MONTHS,
    CASES,
    ALARMS,
    REVIEW_TRIAGE,
    FIXES,
    PLACE_GROUPS,
    PLACE_COMPETITORS,
)
BOOKKEEPING = (ARCHIVE_RECORDS, TEXT_RESULTS, SLICE_INPUTS, PLACE_HEALTH, REPLY_CHECKS, CORTEX_ANSWERS)
STORED = tuple(table for table in (*PUBLIC, *BOOKKEEPING) if table is not REVIEWS_LOCAL)
# These follow their declarations by themselves. The others copy the archive or spare work, and need migrations.
DERIVED = tuple(table for table in (*PUBLIC, PLACE_HEALTH, REPLY_CHECKS) if table not in (RAW_PULLS, REVIEWS_LOCAL))


def public_table(name: str) -> Table:
    public = {table.name: table for table in PUBLIC}
    if not (table := public.get(name.strip().lower())):
        raise UserError(f"There is no table named {name}. Choose from: {', '.join(public)}.")
    return table

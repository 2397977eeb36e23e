"""50,000 sentences against 500 keywords, from text to finished rows, beside 500 constant regexes in DuckDB.

python -m benchmarks.keyword_speed

Times are CPU seconds, the least of three runs. DuckDB is given the sentences ready split, finds only the first match of
each keyword and gives no offsets; the matcher splits the reviews itself and finds every mention.
"""

import random
import time

import duckdb
import pyarrow as pa
from wordfreq import get_frequency_dict

from review_pipeline.text.keywords.matcher import Keyword, KeywordMatcher, Mention

SENTENCES, KEYWORDS, SENTENCES_PER_REVIEW = 50_000, 500, 4


def make_input():
    """Words are drawn as often as English uses them. Half of the keywords have a synonym."""
    seeded = random.Random(2026)
    frequencies = {word: share for word, share in get_frequency_dict("en", "small").items() if word.isalpha()}
    words = list(frequencies)[:10_000]
    drawn = iter(seeded.choices(words, [frequencies[word] for word in words], k=SENTENCES * 20))
    sentences = [
        " ".join(next(drawn) for _ in range(seeded.randint(5, 20))).capitalize() + seeded.choice("...!")
        for _ in range(SENTENCES)
    ]
    chosen = iter(seeded.sample([word for word in words[150:3000] if len(word) > 3], KEYWORDS * 2))
    return sentences, [Keyword(next(chosen), terms=(next(chosen),) * (index % 2)) for index in range(KEYWORDS)]


def with_matcher(reviews, keywords):
    matcher = KeywordMatcher(keywords)
    review_ids, mentions = [], []
    for review_id, review in enumerate(reviews):
        found = matcher.find(review)
        mentions += found
        review_ids += [review_id] * len(found)
    return pa.table({"review_id": review_ids, **dict(zip(Mention._fields, zip(*mentions, strict=True), strict=True))})


def with_duckdb(sentences, keywords):
    connection = duckdb.connect(config={"threads": 1})
    connection.from_arrow(pa.table({"id": range(len(sentences)), "sentence": sentences})).create("sentences")
    selects = (
        f"select id, '{keyword.keyword}' as keyword, sentence from sentences "
        rf"where regexp_matches(sentence, '(?i)\b({'|'.join((keyword.keyword, *keyword.terms))})\b')"
        for keyword in keywords
    )
    return pa.concat_tables(connection.sql(select).to_arrow_table() for select in selects)


def timed(work, *arguments):
    seconds = []
    for _ in range(3):
        started = time.process_time()
        result = work(*arguments)
        seconds.append(time.process_time() - started)
    return min(seconds), result


def main():
    sentences, keywords = make_input()
    starts = range(0, SENTENCES, SENTENCES_PER_REVIEW)
    reviews = [" ".join(sentences[start : start + SENTENCES_PER_REVIEW]) for start in starts]
    baseline_seconds, baseline = timed(with_duckdb, sentences, keywords)
    print(f"DuckDB, {KEYWORDS} regexes: {baseline_seconds:.2f} s, {len(baseline):,} rows")

    with_patterns = [
        Keyword(keyword.keyword, terms=(f"({keyword.terms[0]})",)) if index % 10 == 1 else keyword
        for index, keyword in enumerate(keywords)
    ]
    expected = {(row["id"] // SENTENCES_PER_REVIEW, row["keyword"]) for row in baseline.to_pylist()}
    for title, listed in (("Plain words", keywords), ("50 of the synonyms as patterns", with_patterns)):
        seconds, table = timed(with_matcher, reviews, listed)
        assert {(row["review_id"], row["keyword"]) for row in table.to_pylist()} == expected
        print(f"{title}: {seconds:.2f} s, {len(table):,} rows, {baseline_seconds / seconds:.1f} times as fast")


if __name__ == "__main__":
    main()

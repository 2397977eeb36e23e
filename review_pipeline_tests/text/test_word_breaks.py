import pytest
from hypothesis import given
from hypothesis import strategies as st

from review_pipeline.text.word_breaks import split_words


@pytest.mark.parametrize(
    ("language", "words"),
    [
        ("zh", "服务员|态度|非常|亲切|，|推荐"),
        ("zh", "服務員|態度|非常|親切|，|推薦"),
        ("ja", "スタッフ|の|対応|が|丁寧|で|wifi|も|無料"),
        ("th", "พนักงาน|บริการ|ดี|แต่|ราคา|แพง"),
        ("en", "great|!|พนักงาน|บริการ|ดี"),
    ],
)
def test_words_are_found_without_spaces(language, words):
    assert "|".join(split_words(words.replace("|", ""), language)) == words


@given(st.text("服務务態度のスターเไกขา่ิำລາວa1 .'😀", max_size=30), st.sampled_from(["zh", "ja", "th", "en"]))
def test_nothing_but_spaces_is_lost(text, language):
    words = list(split_words(text, language))
    assert all(words) and "".join(words) == text.replace(" ", "")

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_graph.daemon.text.terms import MAX_FILES, MAX_SYMBOLS, MAX_TERM_CHARS, MAX_WORDS, Terms, terms_of


def test_words_symbols_and_files():
    terms = terms_of("Fix HTTPClient.parse_header() in src/net/wire.py, with --dry-run.")
    assert terms.symbols == ["HTTPClient", "parse_header", "dry-run"]
    assert terms.files == ["wire.py"]
    assert terms.words == ["fix", "http", "client", "parse", "header", "src", "net", "wire", "with", "dry", "run"]


def test_numbers_and_generated_ids_are_not_terms():
    assert terms_of("1234 3.11.7 9f86d081884c7d659a2f 550e8400-e29b-41d4-a716-446655440000") == Terms()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("修复登录", ["修复", "复登", "登录"]),
        ("ログイン", ["ログ", "グイ", "イン"]),
        ("로그인을", ["로그", "그인", "인을"]),
        ("Исправь ВХОД", ["исправь", "вход"]),
        ("Größe ändern", ["größe", "ändern"]),
        ("cafe\u0301", ["café"]),
        ("हिन्दी भाषा।", ["हिन्दी", "भाषा"]),
        ("تسجيل الدخول", ["تسجيل", "الدخول"]),
    ],
)
def test_words_in_any_script(text, words):
    assert terms_of(text).words == words


def test_identifiers_inside_unspaced_text():
    terms = terms_of("请修复auth.py里的check_token函数")
    assert (terms.files, terms.symbols) == (["auth.py"], ["check_token"])


def test_a_huge_text_gives_its_two_ends():
    assert terms_of("opening " + "-" * 2_000_000 + " middle " + "-" * 2_000_000 + " closing").words == [
        "opening",
        "closing",
    ]


@settings(derandomize=True, max_examples=200, deadline=None, database=None)
@given(st.lists(st.text() | st.text("abAB_-./é修 ", max_size=80), max_size=30).map(" ".join))
def test_any_text_gives_a_few_short_terms_without_spaces(text):
    terms = terms_of(text)
    for found, most in ((terms.words, MAX_WORDS), (terms.symbols, MAX_SYMBOLS), (terms.files, MAX_FILES)):
        assert len(set(found)) == len(found) <= most
        assert all(term.split() == [term] and len(term) <= MAX_TERM_CHARS for term in found)

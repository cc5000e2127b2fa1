"""Text in any script, in numpy and in ONNX, and what a vocabulary may hold."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer

import foldwise
from foldwise.preprocessing.fitted import fit_steps
from foldwise.preprocessing.fold import Fold
from foldwise.preprocessing.transformers import Features
from foldwise.preprocessing.transformers.ngrams import NGrams
from foldwise.preprocessing.transformers.spelling import MANY_ROWS, cutter, every_character
from foldwise.preprocessing.transformers.text import CharacterCounts, TextColumn, TfIdf
from foldwise.resampling.column_kinds import ColumnKinds
from tests.jobs import job_data_of
from tests.preprocessing.graphs import compiled

KINDS = ("words", "characters", "shapes")
WORDS = """the The THE café CAFÉ cafe\u0301 İstanbul ISPARTA ΟΔΟΣ οδός Straße ẞ ǅ Ⅷ Привет ПРИВЕТ padding _ a
किताब कुतुब अच्छी ٣٤ مرحباً 很好 很差 カタカナ สวัสดี 한국어 𐐀𐐨 \U0001d401old
😀 ❤️ 👨\u200d👩 ² ½ 12 3.5 £5 don't ?! … ( ] \\"""
PIECES = [*WORDS.split(), "  ", "\r\n", *"    \t\n\xa0\u3000\x1c\x85\u200b\x00\x02\U0010ffff"]
IDENTIFIERS = [
    "07700900461",
    "(555) 867-5309",
    "+44 20 7946 0958",
    "4111 1222 1333 1444",
    "GB29NWBK60161331926819",
    "९८७६५४३२१०",
    "zqx.vwk@jjyy.example",
    "https://qqzz.example/xkcw?jq=7",
    "www.wwvv.example",
    "kkzz.ly/vvqq",
]


def texts(seed, rows=150):
    random = np.random.default_rng(seed)
    return ["".join(PIECES[each] for each in random.integers(0, len(PIECES), row % 25)) for row in range(rows)]


def column(cells):
    return {"t": np.array(cells, object)}


def tfidf(kind, least=1, is_legacy=False):
    return Features([TextColumn(["t"]), NGrams(kind, least, is_legacy), TfIdf()])


@pytest.mark.parametrize("least", [1, 4, 1_000])
@pytest.mark.parametrize("kind", KINDS)
def test_the_graph_finds_the_same_ngrams_in_any_script(kind, least):
    features = tfidf(kind, least).fit(column(texts(0)))
    new = column([*texts(1), *texts(0)[:30], *PIECES, None, "the" * 500, "the " * 500, "theß", "ĉthe", "the♞the"])
    run, z = compiled(features), features.transform(new).toarray()
    np.testing.assert_allclose(run(new), z, rtol=1e-14)
    np.testing.assert_array_equal(run(column([None])), np.zeros((1, z.shape[1])))


@pytest.mark.parametrize("kind", [*KINDS, "counts"])
def test_the_graph_treats_every_letter_digit_and_space_as_python_does(kind):
    signs = [sign for sign in every_character() if sign.lower() != sign or sign.isspace() or sign.isdigit()]
    signs += [sign for sign in every_character()[::97] if not "\ud800" <= sign <= "\udfff"]
    cells = [" ".join(f"a{sign}b" for sign in signs[start : start + 20]) for start in range(0, len(signs), 20)]
    features = Features([CharacterCounts(["t"])]) if kind == "counts" else tfidf(kind)
    z = features.fit(column([cell.lower() for cell in cells[::2]])).transform(column(cells))
    weights = np.random.default_rng(0).normal(size=(z.shape[1], 2))
    run = compiled(features, lambda matrix: matrix.times(weights))
    np.testing.assert_allclose(run(column(cells)), z @ weights, rtol=0, atol=1e-12)


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("words", {"ngram_range": (1, 2), "token_pattern": r"\w+|[^\w\s]"}),
        ("characters", {"analyzer": "char_wb", "ngram_range": (2, 4)}),
    ],
)
def test_ngrams_are_scikit_learns(kind, settings):
    """Always for the jobs of earlier releases, and for new ones in spaced scripts without marks."""
    plain = [[text.encode("cp1252", "ignore").decode("cp1252").replace("12", "") for text in texts(n)] for n in (0, 1)]
    for is_legacy, (train, new) in [(True, (texts(0) + IDENTIFIERS * 2, texts(1) + IDENTIFIERS)), (False, plain)]:
        theirs = TfidfVectorizer(min_df=2, sublinear_tf=True, **settings).fit(train)
        ours = tfidf(kind, 2, is_legacy).fit(column(train))
        assert list(ours.steps[1].vocabulary_) == list(theirs.get_feature_names_out())
        np.testing.assert_allclose(ours.transform(column(new)).toarray(), theirs.transform(new).toarray(), rtol=1e-14)


def test_words_keep_their_marks_and_unspaced_scripts_are_cut_into_characters():
    words = cutter("words")
    assert list(words("अच्छी किताब")) == ["अच्छी", "किताब", "अच्छी किताब"]
    assert list(words("很好OK")) == ["很", "好", "ok", "很 好", "好 ok"]


@pytest.mark.parametrize("least", [1, 2])
@pytest.mark.parametrize("kind", ["words", "characters"])
@pytest.mark.parametrize("around", ["Please call {} today", "tel:{}, thanks", "请打{}谢谢"])
def test_a_vocabulary_has_no_part_of_an_identifier_that_few_rows_have(around, kind, least):
    def vocabulary(rows, fill):
        cells = [around.format(each) for each in fill] * rows + [around.format("me")] * 5
        return set(NGrams(kind, least).fit(cells).vocabulary_)

    for identifier in IDENTIFIERS:
        assert vocabulary(MANY_ROWS - 1, [identifier]) <= vocabulary(2, ["", " "]), identifier
        assert vocabulary(MANY_ROWS, [identifier]) >= set(cutter(kind)(around.format(identifier)))


def test_a_job_keeps_no_phone_number_unless_it_was_planned_by_an_earlier_release():
    notes = [f"ring 0770090{row % 100:04} about order {'late' if row % 2 else 'lost'} {row}" for row in range(400)]
    params, frame = {"learner": "ridge", "text": "tfidf"}, pd.DataFrame({"t": notes, "y": np.arange(400) % 7 * 1.5})
    data = job_data_of(frame, candidates=[params], group_column=False, validation={"folds": 3}).training_data
    kept = pickle.dumps(fit_steps(params, data).features)
    assert b"late" in kept
    assert b"07700900042" not in kept
    assert b"07700900042" in pickle.dumps(fit_steps({**params, "rare_identifiers": "keep"}, data).features)
    stored = ColumnKinds.model_validate(data.kinds.model_dump(exclude={"has_legacy_rules"}))
    assert b"07700900042" in pickle.dumps(fit_steps(params, replace(data, kinds=stored)).features)


def test_a_vocabulary_takes_little_more_than_its_letters_in_a_skops_file():
    fitted = NGrams("words").fit([f"naïve w{row}" for row in range(500)] * MANY_ROWS)
    file = skops.io.dumps(fitted)
    assert len(file) < 30 * len(fitted.vocabulary_)
    assert skops.io.loads(file, trusted=[NGrams]).vocabulary_ == fitted.vocabulary_


def test_validation_rows_do_not_make_an_identifier_common():
    notes = [f"call {'0800123456' if row < MANY_ROWS else 'us'} w{row % 150} and say so" for row in range(200)]
    params, frame = {"learner": "ridge", "text": "tfidf", "ngrams": "words"}, pd.DataFrame({"t": notes, "y": 1.5})
    data = job_data_of(frame.assign(y=frame.y.cumsum()), candidates=[params], features=["t"]).training_data
    training, _ = Fold(data, np.arange(1, 200), np.arange(1)).transformed(params)
    assert (training.z != tfidf("words").fit_transform(column(notes[1:]))).nnz == 0
    assert "0800123456" in NGrams("words").fit(notes).vocabulary_.keys() - NGrams("words").fit(notes[1:]).vocabulary_


@pytest.mark.parametrize("categories", ["one_hot", "target", "native"])
@pytest.mark.parametrize("pattern", ["+1-555-867-{:04}", "user{:04}@mail.example", "Ring me on 555 {:04} tonight"])
def test_a_category_has_no_rare_level_that_is_an_identifier(pattern, categories):
    who = np.r_[np.arange(180) // 3, [999] * MANY_ROWS]
    frame = pd.DataFrame({"c": [pattern.format(each) for each in who], "y": who % 7 * 1.5})
    params = {"learner": "hist_gradient_boosting", "categories": categories, "text": "drop"}
    data = job_data_of(frame, candidates=[params], group_column=False, validation={"folds": 3}).training_data
    assert data.kinds.identifying == {"c": 60}
    features, columns = fit_steps(params, data).features, data.typed(["c"])
    assert [level for level in frame.c.unique() if level.encode() in pickle.dumps(features)] == [pattern.format(999)]
    np.testing.assert_array_equal(compiled(features)(columns), features.transform(columns))
    train, held = np.arange(199), np.arange(190, 200)  # Now no level is common.
    refitted = clone(features).fit(data.typed(["c"], train), data.target.y[train])
    np.testing.assert_array_equal(Fold(data, train, held).transformed(params)[1], refitted.transform(frame[190:]))
    np.testing.assert_array_equal(compiled(refitted)(columns), refitted.transform(columns))
    kept = fit_steps({**params, "rare_identifiers": "keep"}, data).features
    assert ("c", "levels", 61) in kept.retained()


def test_the_shared_solvers_do_not_learn_rare_identifiers_either():
    who, random = np.arange(600) // 10, np.random.default_rng(0)
    frame = pd.DataFrame({"c": [f"u{each}@mail.example" for each in who], "x": random.normal(size=600)})
    frame["y"] = frame.x + who % 2 * 5
    ridge = {"learner": "ridge", "alpha": [0.1, 1, 10]}
    found, without = (
        foldwise.select(each, target="y", candidates=[ridge], group_column=False, validation={"folds": 3})
        for each in (frame, frame[["x", "y"]])
    )
    assert found.result.best.e_cv == pytest.approx(without.result.best.e_cv, rel=0.05)
    assert any('"rare_identifiers": "keep"' in notice.message for notice in found.notices)
    assert b"mail.example" not in pickle.dumps(found.model)


@pytest.mark.parametrize("keys", [{}, {"ngrams": "words"}])
@pytest.mark.parametrize(
    ("filler", "telling", "space"),
    [
        ("的一是在了有和人这中大为上个国我以要他时", ["很差", "很好"], ""),
        (["यह", "वह", "और", "मैं", "तुम", "घर", "दिन", "रात", "पानी"], ["कुल", "काला"], " "),
    ],
    ids=["chinese", "hindi"],
)
def test_a_job_learns_from_text_without_spaces_or_with_combining_marks(filler, telling, space, keys):
    random = np.random.default_rng(0)
    y = random.integers(0, 2, 320)
    reviews = [space.join([*random.choice(list(filler), 4), telling[k], *random.choice(list(filler), 4)]) for k in y]
    candidates = [{"learner": "logistic_regression", **keys}]
    found = foldwise.select(
        pd.DataFrame({"review": reviews, "y": y}), target="y", candidates=candidates, metric="accuracy"
    )
    assert found.result.best.e_cv < 0.02

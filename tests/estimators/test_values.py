"""Edge values that other tree libraries get wrong, for every algorithm."""

import re
from itertools import product

import numpy as np
import pandas as pd
import pytest

import gaintree
from gaintree import C45Classifier, CARTClassifier, CARTRegressor, GaintreeNote, ID3Classifier

UNPRUNED = [ID3Classifier, CARTClassifier]
CLASSIFIERS = [*UNPRUNED, C45Classifier, gaintree.AutoTreeClassifier]
REGRESSORS = [CARTRegressor, gaintree.AutoTreeRegressor]
REPEATS = 10  # enough for any algorithm's least leaf and its pruning


def fit(estimator, x, y="aabb", name="x"):
    X = {name: list(x) * REPEATS}
    return estimator().fit(X, list(y) * REPEATS), {name: list(x)}


def exported_predict(model):
    module = {}
    exec(model.export("python"), module)
    return module["predict"]


@pytest.mark.parametrize("estimator", CLASSIFIERS + REGRESSORS)
@pytest.mark.parametrize(
    "x",
    [
        [1700000001, 1700000002, 1700000003, 1700000004],
        [1e-9, 2e-9, 3e-9, 4e-9],
        [1, 1, 1 + 2**-52, 1 + 2**-52],
        [1, 2, np.inf, np.inf],
        [-np.inf, -np.inf, 1, 2],
        [-np.inf, -np.inf, np.inf, np.inf],
        [1e308, 1e308, 1.7e308, 1.7e308],
        [0, 0, 5e-324, 5e-324],
    ],
    ids=str,
)
def test_one_split_with_a_finite_threshold_gets_every_row_right(estimator, x):
    y = [0, 0, 1, 1] if estimator in REGRESSORS else list("aabb")
    model, X = fit(estimator, x, y)
    assert model.get_n_leaves() == 2
    assert model.predict(X).tolist() == y
    shown = float(re.search(r"<= (\S+?):?\s", model.to_text())[1])
    assert np.isfinite(shown)
    assert x[1] <= shown < x[2]


@pytest.mark.parametrize("estimator", UNPRUNED)
def test_the_threshold_shown_is_the_one_that_runs(estimator):
    model = estimator().fit([[1.1], [1.3]], ["a", "b"])
    assert re.search(r"<= 1\.2\b", model.to_text())
    assert model.predict([[1.2], [np.nextafter(1.2, 2)]]).tolist() == ["a", "b"]


@pytest.mark.parametrize("estimator", [CARTClassifier, gaintree.AutoTreeClassifier])
def test_missing_as_the_signal(estimator):
    model, _ = fit(estimator, [1, 2, 3, np.nan, np.nan], "aaabb")
    assert "x is missing" in model.to_text()
    assert model.predict([[None], [1e300], [np.inf]]).tolist() == ["b", "a", "a"]


def test_the_learnt_side_of_missing_values_is_exported():
    model = CARTClassifier().fit({"x": [1, 2, 8, 9, np.nan, np.nan]}, list("aabbaa"))
    predict = exported_predict(model)
    assert [model.predict([[np.nan]])[0], predict({"x": np.nan}), predict({"x": None})] == ["a"] * 3


@pytest.mark.parametrize("estimator", CLASSIFIERS)
def test_an_unseen_level_gets_an_answer_and_a_note(estimator):
    model, _ = fit(estimator, "uuvvv", "aabbb")
    with pytest.warns(GaintreeNote, match="1 row has a level not seen in training, in 'x'"):
        assert model.predict([["w"], ["u"]]).tolist() == ["b", "a"]
    assert re.search(r"\bw\b", str(model.why([["w"]])))


@pytest.mark.parametrize("estimator", UNPRUNED)
@pytest.mark.parametrize("values", [(0, 1), ("no", "yes")])
def test_xor_is_learnt(estimator, values):
    X = list(product(values, repeat=2))
    model = estimator().fit(X, list("abba"))
    assert (model.get_n_leaves(), model.predict(X).tolist()) == (4, list("abba"))


@pytest.mark.parametrize("estimator", CLASSIFIERS + REGRESSORS)
def test_a_constant_target_gives_one_leaf(estimator):
    answer = 1234.1 if estimator in REGRESSORS else "a"
    X, y = np.random.default_rng(0).random((50, 2)), [answer] * 50
    model = estimator().fit(X, y)
    assert (model.get_n_leaves(), model.predict(X).tolist(), model.score(X, y)) == (1, y, 1)


@pytest.mark.parametrize("estimator", REGRESSORS)
@pytest.mark.parametrize("y", [[1e-9, 1e-9, 3e-9, 3e-9], [1e9, 1e9, 1e9 + 1, 1e9 + 1]], ids=str)
def test_the_targets_scale_does_not_matter(estimator, y):
    model, X = fit(estimator, [1, 2, 3, 4], y)
    assert (model.get_n_leaves(), model.predict(X).tolist()) == (2, y)


def test_a_label_lists_only_the_ordered_levels_that_reach_it():
    sizes = ["S", "M", "L", "XL"]
    X = pd.DataFrame({"size": pd.Categorical(sizes, sizes, ordered=True)})
    model = CARTClassifier().fit(X, list("abba"))
    assert model.get_n_leaves() == 3  # a free subset would need two
    assert [re.findall(r"\b(?:S|M|L|XL)\b", rule.conditions) for rule in model.rules()] == [
        ["S"],
        ["M", "L"],
        ["XL"],
    ]
    assert len(re.findall(r"\bS\b", model.to_text())) == 1


@pytest.mark.parametrize("estimator", CLASSIFIERS)
@pytest.mark.parametrize(
    "levels",
    [["None", "NA", "null"], ["007", "07", "7"], ["Joe's", "C:\\new", "[red]", "</script>", "=1+1"]],
    ids=["words that look missing", "codes", "punctuation"],
)
def test_levels_stay_as_they_are(estimator, levels, tmp_path):
    y = list("abcde")[: len(levels)]
    model, X = fit(estimator, levels, y, name="R&D <2")
    model.save(tmp_path / "model.json")
    assert gaintree.load(tmp_path / "model.json").predict(X).tolist() == model.predict(X).tolist() == y
    assert [exported_predict(model)({"R&D <2": level}) for level in levels] == y
    for text in model.to_text(), str(model.rules()), str(model.why(X)):
        assert all(word in text for word in [*levels, "R&D <2"])
    assert "</script>" not in model.to_svg()


@pytest.mark.parametrize("estimator", [*UNPRUNED, C45Classifier])
def test_a_rare_level_is_kept_as_itself(estimator):
    X, y = [["rare"]] * 4 + [["u"], ["v"]] * 5, ["a"] * 4 + ["b"] * 10
    assert estimator().fit(X, y).predict(X).tolist() == y


def test_many_levels_with_three_classes():
    codes = np.arange(3000) % 500
    X, y = {"town": [f"town {code}" for code in codes]}, codes % 3
    model = CARTClassifier().fit(X, y)
    assert (model.get_n_leaves(), model.score(X, y)) == (3, 1)


@pytest.mark.parametrize("estimator", UNPRUNED)
def test_a_chain_5000_deep(estimator, tmp_path, monkeypatch):
    monkeypatch.setenv("GAINTREE_JIT", "always")
    X, y = np.arange(5000.0)[:, None], np.arange(5000) % 2
    model = estimator().fit(X, y)
    assert model.get_depth() == 4999
    assert model.to_text().count("x1") >= 4999
    model.save(tmp_path / "chain.json")
    assert np.array_equal(gaintree.load(tmp_path / "chain.json").predict(X), y)

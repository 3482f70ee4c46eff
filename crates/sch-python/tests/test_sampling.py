"""Units, strata and depths give in Python what they give in the command."""

import biom
import numpy as np
import pytest
import sklearn
from sklearn.pipeline import make_pipeline

import schoenberg
from schoenberg import MDS, DistanceClassifier

METADATA = "example:gut-metadata"
GUT = f"example:gut --metadata {METADATA} --prepare total --measure bray-curtis"
STEPS = {"prepare": "total", "measure": "bray-curtis"}
SUBJECTS = np.repeat(np.arange(12), 3)


@pytest.fixture
def gut():
    return schoenberg.read("example:gut", metadata=METADATA, labels="sex")


def test_forgotten_units_are_refused_in_the_words_of_each_call(gut):
    with pytest.raises(ValueError, match=r'units="subject".*units="none"'):
        schoenberg.permanova(gut, gut.labels, **STEPS)
    with pytest.raises(ValueError, match=r'units="subject".*units="none"'):
        schoenberg.permanova(gut.values, terms="sex", metadata=METADATA, **STEPS)
    with pytest.raises(ValueError, match=r'groups="subject".*groups="none"'):
        MDS(constrain="sex", **STEPS).fit(gut, metadata=METADATA)
    with pytest.raises(ValueError, match=r'groups="subject".*groups="none"'):
        DistanceClassifier(**STEPS).fit(gut, gut.labels)
    assert schoenberg.permanova(gut, gut.labels, units="none", **STEPS).p < 0.05
    assert schoenberg.permanova(gut, gut.labels, units="subject", **STEPS).p > 0.05


def test_each_test_and_score_with_units_is_the_commands(gut, sch):
    expected = sch(f"permanova {GUT} --labels sex --units subject")
    found = schoenberg.permanova(gut, gut.labels, units=SUBJECTS, **STEPS)
    assert [found.f, found.p, found.classical_p, found.residual_df] == pytest.approx(
        [expected[key] for key in ("f", "p", "classical_p", "residual_df")]
    )
    assert found.exact_shuffles == 462

    expected = sch(f"mds {GUT} --constrain diet+week --units subject")["constrained"]
    mds = MDS(constrain="diet + week", **STEPS).fit(gut, metadata=METADATA, groups="subject")
    assert vars(mds.constrained_) == pytest.approx(expected)

    expected = sch(f"classify {GUT} --labels sex --units subject")["estimate"]
    classifier = DistanceClassifier(**STEPS).fit(gut, gut.labels, groups="subject")
    assert classifier.estimate_.value == pytest.approx(expected["value"])

    expected = sch(f"relate {GUT} {METADATA} --other-features fibre --units subject")
    fibre = schoenberg.read(METADATA, features=["fibre"])
    found = schoenberg.relate(gut, fibre, units=SUBJECTS, **STEPS)
    assert (found.pearson_p, found.rv_p) == (expected["mantel"]["p"], expected["rv"]["p"])


def test_a_constrained_map_gets_its_groups_by_metadata_routing(gut):
    metadata = {"sex": gut.labels}
    alone = MDS(constrain="sex", **STEPS).fit(gut.values, metadata=metadata, groups=SUBJECTS)
    with sklearn.config_context(enable_metadata_routing=True):
        step = MDS(constrain="sex", **STEPS).set_fit_request(metadata=True, groups=True)
        make_pipeline(step).fit(gut.values, metadata=metadata, groups=SUBJECTS)
    assert step.constrained_ == alone.constrained_
    assert step.constrained_.residual_df == 10


def test_depths_that_go_with_the_groups_are_refused(random):
    arms = np.repeat([0, 1], 12)
    counts = random.poisson(np.outer(1 + 2 * arms, [1500, 900, 400, 200]))
    table = biom.Table(counts.T, list("abcd"), [f"s{i}" for i in range(24)])
    for data, measure in ((counts, "bray-curtis"), (table, None)):
        with pytest.raises(ValueError, match=r'prepare="rarefy:\d+".*prepare="none"'):
            schoenberg.permanova(data, arms, measure=measure)
        assert schoenberg.permanova(data, arms, measure=measure, prepare="none").p == 0.001

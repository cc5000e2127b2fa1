from foldwise_huber import Huber

from foldwise.testing import check_learner


def test_conformance():
    check_learner(Huber())

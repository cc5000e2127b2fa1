"""The settings of scikit-learn under which Foldwise fits and predicts."""

from collections.abc import Iterator
from contextlib import contextmanager

from sklearn import config_context


@contextmanager
def default_sklearn() -> Iterator[None]:
    """A block, or a decorated function, in which the caller's `sklearn.set_config` changes no result."""
    with config_context(
        enable_metadata_routing=False,
        transform_output="default",
        sparse_interface="spmatrix",
        array_api_dispatch=False,
        assume_finite=False,
        skip_parameter_validation=False,
        # These decide which of equally near neighbours are found.
        enable_cython_pairwise_dist=True,
        pairwise_dist_chunk_size=256,
        working_memory=1024,
    ):
        yield

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

from foldwise.store.model_cache import ModelCache

MEGABYTE = 2**20


class Sized:
    embeds_text = False

    def __init__(self, megabytes):
        self.size_bytes = megabytes * MEGABYTE


def test_models_are_kept_by_their_bytes_and_the_least_recent_goes_first():
    cache = ModelCache(100 * MEGABYTE)
    first, second, *small = (cache.get(key, lambda key=key: Sized(10 * (key < 2))) for key in range(22))
    assert all(map(cache.touch, [second, *small, first]))
    third = cache.get("third", lambda: Sized(10))
    assert [cache.touch(model) for model in (first, second, third, *small)] == [True, False] + [True] * 21


def test_requests_that_come_together_get_one_model():
    cache, together = ModelCache(MEGABYTE), Barrier(8)

    def ask(_):
        together.wait()
        return cache.get("key", lambda: Sized(1))

    with ThreadPoolExecutor(8) as threads:
        assert len(set(threads.map(ask, range(8)))) == 1

import pytest
from pydantic import AnyHttpUrl

from foldwise.process.settings import Settings
from foldwise.store.webhooks import is_allowed

LISTED = Settings(webhook_allow="https://hooks.example/foldwise, http://inside.example:8080").webhook_allow


@pytest.mark.parametrize(
    "url",
    [
        "https://hooks.example/foldwise",
        "https://HOOKS.example:443/foldwise/a?b=c",
        "http://inside.example:8080/anything",
    ],
)
def test_an_address_at_or_under_a_listed_one_is_allowed(url):
    assert is_allowed(AnyHttpUrl(url), LISTED)
    assert not is_allowed(AnyHttpUrl(url), Settings().webhook_allow)


@pytest.mark.parametrize(
    "url",
    [
        "http://hooks.example/foldwise",
        "https://hooks.example:8443/foldwise",
        "https://hooks.example/",
        "https://hooks.example/foldwise-admin",
        "https://hooks.example/foldwise/../admin",
        "https://hooks.example/foldwise/%2e%2e/admin",
        "https://hooks.example/foldwise/..%2fadmin",
        "https://hooks.example/foldwise/..;/admin",
        "https://hooks.example.other.example/foldwise",
        "https://hooks.example@other.example/foldwise",
        "https://user:password@hooks.example/foldwise",
        "https://other.example/https://hooks.example/foldwise",
        "http://inside.example/",
    ],
)
def test_any_other_address_is_not(url):
    assert not is_allowed(AnyHttpUrl(url), LISTED)

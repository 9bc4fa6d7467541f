from pathlib import Path
from typing import get_args

import pytest

import simrobot
from simrobot import errors, schemas


def test_every_public_name_resolves():
    assert [name for name in simrobot.__all__ if not hasattr(simrobot, name)] == []


def test_each_of_the_ten_codes_has_one_public_class():
    assert len(errors.BY_CODE) == 10
    assert set(errors.BY_CODE) == set(get_args(errors.ErrorCode))
    assert all(getattr(simrobot, error.__name__) is error for error in errors.BY_CODE.values())


def test_the_schemas_follow_the_models():
    for name, text in schemas.documents().items():
        stored = (Path(__file__).parents[3] / "schemas" / name).read_text(encoding="utf-8")
        assert stored == text, "Run `python -m simrobot.schemas schemas`."


@pytest.mark.parametrize("url", ["http://robot.example:8000", "https://localhost:8000", "http://localhost:port"])
def test_a_client_sends_its_token_to_loopback_only(url):
    with pytest.raises(simrobot.UnsupportedError, match=r"127\.0\.0\.1"):
        simrobot.SimRobotClient(url, "token")


@pytest.mark.parametrize("link", ["http://localhost:81/#token=a%2Bb", " localhost:81/#token=a%2Bb\n"])
def test_the_pages_link_gives_url_and_token(link):
    robot = simrobot.SimRobotClient(link)
    assert (robot.url, robot.token, robot.page_url) == (
        "http://localhost:81",
        "a+b",
        "http://localhost:81/#token=a%2Bb",
    )

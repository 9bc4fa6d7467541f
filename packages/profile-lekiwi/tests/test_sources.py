import hashlib
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import platformdirs
import pytest

from simrobot.errors import SimRobotError
from simrobot_lekiwi.arm import sources
from simrobot_lekiwi.arm.files import RobotFiles, Source

NAME, CONTENT = "meshes/part.stl", b"solid part"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A loopback stand-in for the makers' repository. Gives the path of its one file."""
    source = Source(
        format_version=1, repository="o/r", revision="abc", sha256={NAME: hashlib.sha256(CONTENT).hexdigest()}
    )
    (tmp_path / "lekiwi-source.json").write_text(source.model_dump_json())
    file = tmp_path / "site/o/r/abc/URDF" / NAME
    file.parent.mkdir(parents=True)
    file.write_bytes(CONTENT)
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = sources.URL.replace("https://raw.githubusercontent.com", f"http://127.0.0.1:{server.server_port}")
        assert url.startswith("http://127.0.0.1")
        monkeypatch.setattr(sources, "URL", url)
        monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("SIMROBOT_ASSETS", raising=False)
        yield file
        server.shutdown()


@pytest.fixture
def fetch(tmp_path):
    robot = RobotFiles("lekiwi", tmp_path / "profile.json", source_folder="URDF", assets_folder="lekiwi/URDF")
    return lambda: sources.fetch(robot, [NAME])


def test_a_file_is_downloaded_once(fetch, served):
    assert fetch() == {NAME: CONTENT}
    served.unlink()
    assert fetch() == {NAME: CONTENT}


def test_a_damaged_copy_is_downloaded_again(fetch, served, tmp_path):
    fetch()
    next((tmp_path / "cache").rglob("*.stl")).write_bytes(b"damaged")
    assert fetch() == {NAME: CONTENT}


@pytest.mark.parametrize("fault", [lambda file: file.unlink(), lambda file: file.write_bytes(b"other")])
def test_a_failed_or_wrong_download_is_not_kept_and_names_the_offline_way(fetch, served, tmp_path, fault):
    fault(served)
    with pytest.raises(SimRobotError, match="SIMROBOT_ASSETS"):
        fetch()
    assert not [path for path in (tmp_path / "cache").rglob("*") if path.is_file()]


def test_the_assets_folder_is_used_instead_and_never_replaced_by_a_download(fetch, served, tmp_path, monkeypatch):
    monkeypatch.setenv("SIMROBOT_ASSETS", str(tmp_path / "assets"))
    with pytest.raises(SimRobotError, match=r"part\.stl is missing"):
        fetch()
    (tmp_path / "assets").mkdir()
    (tmp_path / "site/o/r/abc").rename(tmp_path / "assets/lekiwi")
    assert fetch() == {NAME: CONTENT}
    assert not (tmp_path / "cache").exists()

import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from simrobot import SimRobotError
from simrobot.robots import RobotOptions, open_physics

CAD = RobotOptions("go2", cad=True)


class Impostor(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"not the archive")


def test_a_download_that_is_not_the_pinned_one_is_refused(tmp_path, monkeypatch):
    with HTTPServer(("127.0.0.1", 0), Impostor) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        for name in ("SIMROBOT_ASSETS", "MENAGERIE_ROOT"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("no_proxy", "*")
        monkeypatch.setenv("MENAGERIE_BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("MENAGERIE_CACHE_DIR", str(tmp_path))
        with pytest.raises(SimRobotError, match=r"does not match the digest.*SIMROBOT_ASSETS"):
            open_physics(CAD)


def test_a_folder_without_the_model_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("SIMROBOT_ASSETS", str(tmp_path))
    with pytest.raises(SimRobotError, match="does not hold Menagerie's Go2"):
        open_physics(CAD)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.delenv("SIMROBOT_ASSETS", raising=False)
    monkeypatch.setitem(sys.modules, "mujoco_menagerie", None)
    with pytest.raises(SimRobotError, match=r"extra \[cad\]"):
        open_physics(CAD)

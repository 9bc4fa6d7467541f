"""An exported site, where people put it."""

import shutil
import socket
import subprocess

import pytest
from playwright.sync_api import expect

from simrobot._cli.main import main
from simrobot.robots import RobotOptions, open_physics

pytestmark = pytest.mark.slow

NGINX = """
daemon off; master_process off; pid nginx.pid; error_log stderr;
events {}
http {
  include /etc/nginx/mime.types;
  default_type application/octet-stream;
  access_log off;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server { listen 127.0.0.1:PORT; root .; }
}
"""


@pytest.fixture
def nginx(tmp_path, until):
    """The address of a server of `tmp_path`, with the media types that nginx comes with."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    (tmp_path / "nginx.conf").write_text(NGINX.replace("PORT", str(port)))
    command = [shutil.which("nginx") or "/usr/sbin/nginx", "-e", "stderr", "-p", tmp_path, "-c", "nginx.conf"]
    with subprocess.Popen(command) as server:
        try:
            until((tmp_path / "nginx.pid").exists)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.terminate()


def test_a_site_runs_python_on_stock_nginx_and_explains_itself_as_a_file(open_tab, one_hinge, nginx, tmp_path):
    assert main(["export", str(one_hinge), str(tmp_path / "site"), "--site"]) == 0
    tab = open_tab(f"{nginx}/site/", picture=False)
    tab.page.get_by_role("tab", name="Program").click()
    tab.page.get_by_role("textbox", name="Python source").fill("print(6 * 7)\ndef act(o, c): return {}")
    tab.press("Run Python")
    expect(tab.page.get_by_role("log")).to_have_text("42")
    as_file = open_tab((tmp_path / "site" / "index.html").as_uri(), ready=False)
    expect(as_file.page.get_by_text("This page needs a web server")).to_be_visible()


def test_a_site_shows_the_sentence_of_each_start_state(open_tab, nginx, tmp_path):
    assert main(["export", "so101", str(tmp_path / "site"), "--site", "--task", "sort"]) == 0
    tab = open_tab(f"{nginx}/site/", picture=False)
    physics = open_physics(RobotOptions("so101", task="sort"))
    sentences = set()
    for seed in range(4):
        physics.reset(seed)
        sentence = physics.task.sentence(physics.read_task())
        sentences.add(sentence)
        expect(tab.page.get_by_label("The task")).to_have_text(sentence)
        tab.press("Reset")
    assert len(sentences) > 1

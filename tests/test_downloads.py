import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from sclib import cli
from sclib.datasets import ChecksumError, DataUnavailableError, fetch, files

CONTENT = {f"/{name}": name.encode() * 50_000 for name in "abc"}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        fault, body = self.server.faults.get(self.path), CONTENT[self.path]
        self.send_response(404 if fault == "missing" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write({"cut": body[:100], "altered": body.upper()}.get(fault, body))

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serve a three-file "orl" on the loopback, as the whole manifest."""
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.faults = [], {}
    entries = []
    for path, body in CONTENT.items():
        known = (str(len(body)), hashlib.sha256(body).hexdigest()) if path != "/c" else ("", "")
        blob = hashlib.sha1(b"blob %d\0" % len(body) + body).hexdigest()
        url = f"http://127.0.0.1:{server.server_port}{path}"
        entries.append(files.Entry("orl", f"orl{path}", *known, blob, url))
    monkeypatch.setattr(files, "manifest", lambda: entries)
    for name, value in {
        "CACHE": tmp_path / "cache",
        "DATA": tmp_path / "own",
        "OFFLINE": 0,
    }.items():
        monkeypatch.setenv(f"SCLIB_{name}", str(value))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def put(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def test_files_are_downloaded_once_with_progress(server, capsys):
    assert cli.main(["download", "orl"]) == 0
    assert "orl:" in capsys.readouterr().err
    assert [path.read_bytes() for path in fetch("orl")] == list(CONTENT.values())
    assert server.asked == ["/a", "/b", "/c"]


@pytest.mark.parametrize("fault", ["cut", "altered", "missing"])
@pytest.mark.parametrize("victim", ["b", "c"])
def test_a_failed_download_leaves_nothing_and_resumes(server, tmp_path, fault, victim):
    server.faults[f"/{victim}"] = fault
    with pytest.raises(OSError, match=f"/{victim}"):
        fetch("orl")
    kept = sorted(path.name for path in (tmp_path / "cache/orl").iterdir())
    assert kept == [name for name in "abc" if name < victim]
    server.faults.clear()
    assert fetch("orl")[-1].read_bytes() == CONTENT["/c"]
    assert server.asked.count("/a") == 1


def test_a_different_file_in_the_cache_is_neither_used_nor_replaced(server, tmp_path):
    mine = put(tmp_path / "cache/orl/b", b"x" * 50_000)
    with pytest.raises(ChecksumError, match="left as it is"):
        fetch("orl")
    assert mine.read_bytes() == b"x" * 50_000
    assert not server.asked


def test_the_users_folder_comes_first_and_is_never_written(server, tmp_path):
    good, bad = put(tmp_path / "own/orl/a", CONTENT["/a"]), put(tmp_path / "own/orl/b", b"mine")
    with pytest.raises(ChecksumError, match=r"own.orl.b"):
        fetch("orl", download=False)
    with pytest.warns(UserWarning, match="checksum differs"):
        assert fetch("orl")[:2] == [good, tmp_path / "cache/orl/b"]
    assert sorted(good.parent.iterdir()) == [good, bad]
    assert bad.read_bytes() == b"mine"


def test_offline_says_what_to_put_where(server, monkeypatch):
    monkeypatch.setenv("SCLIB_OFFLINE", "1")
    with pytest.raises(DataUnavailableError, match=r"3 of its 3 files.*/a as orl/a under .*cache"):
        fetch("orl")
    assert not server.asked

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import unquote

import pooch
import pytest

from symcorr import datasets


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback host that serves a folder's files by name, and the requests that it got."""
    folder, requests = tmp_path / "served", []
    folder.mkdir()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            path = folder / unquote(self.path.rpartition("/")[2])
            self.send_response(200 if path.exists() else 404)
            self.end_headers()
            self.wfile.write(path.read_bytes() if path.exists() else b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        threading.Thread(target=host.serve_forever, args=(0.01,)).start()
        monkeypatch.delenv("SYMCORR_DATA", raising=False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(datasets.originals, "_HOST", f"http://127.0.0.1:{host.server_port}")
        monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / name)
        yield folder, requests
        host.shutdown()

import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from lxml import html

import symcorr
from symcorr.expression.printing.notations import printable


@pytest.fixture
def served(tmp_path):
    """The address at which the folder is served on loopback, and the paths asked for."""
    asked = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            asked.append(self.path)

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


def test_chromium_renders_it_and_asks_for_nothing(everything, hostile, program, served, tmp_path):
    address, asked = served
    symcorr.report(everything, tmp_path / "a.html")
    # The server is also the browser's proxy, so a request to any host would end there.
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    options += [f"--user-data-dir={tmp_path / 'profile'}", f"--proxy-server={address}"]
    options += ["--enable-logging=stderr", "--dump-dom"]
    command = [program("chromium"), *options, f"{address}/a.html"]
    done = subprocess.run(command, capture_output=True, check=True, timeout=120)
    assert [path for path in asked if path.startswith("/")] == ["/a.html"]
    # A request that the page's policy blocked would be reported on the console.
    assert b"CONSOLE" not in done.stderr

    page = html.fromstring(done.stdout.decode())
    assert page.xpath("//math//mfrac") and page.xpath("//img")
    assert all(link.startswith("data:") for link in page.xpath("//@src | //@href"))
    assert not page.xpath("//script | //r")
    assert set(map(printable, hostile)) <= set(page.xpath("//td/text()"))

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer


class _Host(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


class _OldHost(_Host):
    extensions_map = {".wasm": "application/octet-stream"}  # noqa: RUF012


@contextmanager
def hosted(folder, *, knows_wasm=True):
    """The address of a plain static host."""
    handler = partial(_Host if knows_wasm else _OldHost, directory=str(folder))
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()

"""stalling_server.py ADDRESS PORT FILE: serves FILE. The first download hangs half-way."""

import itertools
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

address, port, path = sys.argv[1:]
data = Path(path).read_bytes()
downloads = itertools.count()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        if next(downloads) == 0:
            self.wfile.write(data[: len(data) // 2])
            threading.Event().wait()
        self.wfile.write(data)


server = ThreadingHTTPServer((address, int(port)), Handler)
print("listening")
server.serve_forever()

"""openshift_api.py FOLDER: what capo-boot reads of OpenShift's API, from FOLDER/objects.json.

It answers on 22623 too, as the machine config server would.
"""

import json
import ssl
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

FOLDER = Path(sys.argv[1])


def objects(plural):
    return json.loads((FOLDER / "objects.json").read_text()).get(plural, [])


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        plural = url.path.rsplit("/", 1)[-1]
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        if plural == "kube-system":
            self.say({"metadata": {"name": plural}})
        elif "watch" in parse_qs(url.query):
            self.watch(plural)
        else:
            self.say({"metadata": {"resourceVersion": "1"}, "items": objects(plural)})

    def finish(self):
        """An answer has no length, so only TLS's own goodbye shows that it is whole."""
        super().finish()
        self.connection.unwrap()

    def watch(self, plural):
        told = None
        for _ in range(50):
            if (present := objects(plural)) != told:
                for item in (told := present):
                    self.say({"type": "MODIFIED", "object": item})
            time.sleep(0.2)

    def say(self, document):
        self.wfile.write(json.dumps(document).encode() + b"\n")


def serve(port, demands_certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(FOLDER / "api.crt", FOLDER / "api.key")
    if demands_certificate:
        context.load_verify_locations(FOLDER / "root-ca.crt")
        context.verify_mode = ssl.CERT_REQUIRED
    server = ThreadingHTTPServer(("", port), Api)
    server.socket = context.wrap_socket(
        server.socket, server_side=True, do_handshake_on_connect=False
    )
    # A load balancer's checks hang up at once.
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever).start()


serve(6443, demands_certificate=True)
serve(22623, demands_certificate=False)

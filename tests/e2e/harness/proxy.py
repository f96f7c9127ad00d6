"""A real tinyproxy with a password, and a firewall that leaves no way around it."""

import contextlib
import re
import secrets
from urllib.parse import urlsplit

from . import host_tools, lab
from .workspace import wait_until

PORT = 3128
USER = "robot"
# The laptop shares the hub with the cloud, the proxy and the harness, so a group tells it apart.
LAPTOP_GROUP = 64242
AS_LAPTOP = ["setpriv", f"--regid={LAPTOP_GROUP}", "--clear-groups"]
FIREWALL = f"""
table ip only_by_proxy {{
    chain laptop {{
        type filter hook output priority filter
        ip daddr 127.0.0.0/8 accept
        ip daddr {lab.ADDRESS} tcp dport {PORT} accept
        meta skgid {LAPTOP_GROUP} tcp flags syn / syn,ack reject with tcp reset
    }}
    chain nodes {{
        type filter hook input priority filter
        iifname public tcp dport != {PORT} tcp flags syn / syn,ack reject with tcp reset
    }}
}}
"""


class Proxy:
    def __init__(self, password, log):
        self.password = password
        self.url = f"http://{USER}:{password}@{lab.ADDRESS}:{PORT}"
        self.log = log

    def requests(self):
        """Each as its client's address and its URL. A CONNECT's is //HOST:PORT."""
        clients = {}
        for line in self.log.read_text().splitlines():
            if found := re.search(r"Connect \(file descriptor (\d+)\): (\S+)", line):
                clients[found[1]] = found[2]
            elif found := re.search(r"Request \(file descriptor (\d+)\): (\S+) (\S+)", line):
                descriptor, method, target = found.groups()
                url = f"//{target}" if method == "CONNECT" else target
                yield clients[descriptor], urlsplit(url)

    def from_laptop(self):
        return [url for client, url in self.requests() if client == lab.ADDRESS]

    def from_nodes(self):
        return [url for client, url in self.requests() if client != lab.ADDRESS]


@contextlib.contextmanager
def as_only_way(workspace):
    """The firewall holds for nodes and for commands run through AS_LAPTOP, until `lab down`."""
    password = secrets.token_hex()
    log = workspace.write("proxy/log", "")
    settings = [f"Listen {lab.ADDRESS}", f"Port {PORT}", f"BasicAuth {USER} {password}"]
    settings += ["MaxClients 500", "Timeout 600", "LogLevel Info", f'LogFile "{log}"', ""]
    path = workspace.write("proxy/tinyproxy.conf", "\n".join(settings))
    rules = workspace.write("proxy/firewall.nft", FIREWALL)
    workspace.run(lab.SOURCE / "nodes/tool", "/usr/sbin/nft", "-f", rules)
    with workspace.start(host_tools.require("tinyproxy"), "-d", "-c", path):
        wait_until("tinyproxy", lambda: "Accepting connections" in log.read_text(), timeout=30)
        yield Proxy(password, log)

"""The names that the laptop, the nodes and their pods have asked the lab's name server for."""

import re

from . import lab

# Queries that name nothing outside, as TYPE NAME.
HARMLESS = [
    r"HINFO \d+\.\d+",  # CoreDNS's probe for a forwarding loop.
    r"NS \.",  # CoreDNS's health check of its upstream.
    r"PTR 1\.113\.0\.203\.in-addr\.arpa",  # The chart repository asks for its own name.
    # The API server asks for a node's bare name until the cloud controller has given it an address.
    r"(A|AAAA) [a-z]+-(control-plane|md-0)(-[a-z0-9]{5}){1,2}",
]


def names(workspace):
    lines = workspace.run(lab.SCRIPT, "lookups").stdout.splitlines()
    queries = {line.partition(" ")[2] for line in lines}
    return {query.split()[1] for query in queries if not re.fullmatch("|".join(HARMLESS), query)}


def assert_only(cloud, *site_names):
    """The laptop and a node each look up one more, to show that theirs are seen."""
    server = next(iter(cloud.servers()))
    probes = {"laptop.probe.test": [], "node.probe.test": [lab.SCRIPT, "exec", server]}
    for name, place in probes.items():
        cloud.workspace.run(*place, "getent", "hosts", f"{name}.", exit_code=2)
    assert names(cloud.workspace) == {*site_names, *probes}

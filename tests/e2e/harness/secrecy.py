"""Looks for a secret in files, as it is or inside base64."""

import base64


def spellings(secret):
    """Base64 spells a text in one of three ways, according to what precedes it."""
    data = secret.encode()
    yield data
    for start in range(3):
        groups = (len(data) - start) // 3
        yield base64.b64encode(data[start : start + 3 * groups])


def part_of_key(pem):
    """A line that no other key has. The first is mostly a fixed header."""
    return pem.splitlines()[2]


def files_holding(secret, paths):
    wanted = list(spellings(secret))
    files = [path for path in paths if path.is_file()]
    assert files, "there is no file to search"
    return [path for path in files if any(form in path.read_bytes() for form in wanted)]

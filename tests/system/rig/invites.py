"""Makes and changes keyed invites, as docs/contributors/protocol.md describes them."""

import base64
import hashlib
import ipaddress
from urllib.parse import urlsplit

DIGITS, RFC_4648 = "0123456789abcdefghjkmnpqrstvwxyz", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"

# The keys of two rooms, whose secrets are the bytes 0 to 15 and 16 to 31. An invite's code starts with a key.
CODE = "040020g30g2gc1r81450p30d1r7vsdzd"
OTHER_CODE = "048124gk2gahc5rr34d1p70x3rfm4njx"


def to_base32(data):
    return base64.b32encode(data).decode().rstrip("=").translate(str.maketrans(RFC_4648, DIGITS))


def from_base32(text):
    return base64.b32decode(text.translate(str.maketrans(DIGITS, RFC_4648)) + "=" * (-len(text) % 8))


def with_checksum(before, after=""):
    return before + to_base32(hashlib.blake2b((before + after).encode()).digest())[:6] + after


def keyed_invite(relay_url, code=CODE):
    """Returns the invite of a room on the relay at a ws:// or wss:// URL."""
    return with_checksum(f"{relay_url.replace('ws', 'relan', 1)}/{code}")


def hosted_invite(*addresses, code=CODE):
    """Returns the hosted invite for (IP address, port) pairs."""
    packed = [(ipaddress.ip_address(ip).packed, port) for ip, port in addresses]
    data = b"".join(bytes([len(ip)]) + ip + port.to_bytes(2, "big") for ip, port in packed)
    return with_checksum(f"relan://{code}{to_base32(data)}")


def addresses_of(invite):
    """Returns the (IP address, port) pairs of a hosted invite."""
    code = invite.removeprefix("relan://")
    assert with_checksum(invite[:-6]) == invite, "wrong checksum"
    data, addresses = from_base32(code[32:-6]), []
    while data:
        end = 1 + data[0]
        addresses.append((str(ipaddress.ip_address(data[1:end])), int.from_bytes(data[end : end + 2], "big")))
        data = data[end + 2 :]
    return addresses


def split_invite(invite):
    """Like urlsplit(). A hosted invite is first rewritten as the relay invite for its first address."""
    parts = urlsplit(invite)
    if parts.scheme != "relan" or parts.path:
        return parts
    ip, port = addresses_of(invite)[0]
    host = f"[{ip}]" if ":" in ip else ip
    return urlsplit(keyed_invite(f"ws://{host}:{port}", parts.netloc[:32]))


def readdress(invite, **changes):
    """Returns the invite, keyed or plain, with another `scheme`, `netloc` or `host`."""
    parts = split_invite(invite)
    if "host" in changes:
        changes["netloc"] = f"{changes.pop('host')}:{parts.port}"
    parts = parts._replace(**changes)
    if not parts.scheme.startswith("relan"):
        return parts.geturl()
    key_end = len(f"{parts.scheme}://{parts.netloc}") + parts.path.rindex("/") + 1 + 32
    text = parts.geturl()
    return with_checksum(text[:key_end], text[key_end + 6 :])

"""The invites, keys and handshakes of a keyed room, written from docs/contributors/protocol.md alone.

Noise comes from dissononce, so this shares no code with relan. Change this file only to follow that page.
"""

import hashlib

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from dissononce.cipher.chachapoly import ChaChaPolyCipher
from dissononce.dh.x25519.x25519 import X25519DH
from dissononce.hash.blake2b import Blake2bHash
from dissononce.processing.handshakepatterns.interactive.NX import NXHandshakePattern
from dissononce.processing.handshakepatterns.oneway.K import KHandshakePattern
from dissononce.processing.impl.cipherstate import CipherState
from dissononce.processing.impl.handshakestate import HandshakeState
from dissononce.processing.impl.symmetricstate import SymmetricState
from dissononce.processing.modifiers.psk import PSKPatternModifier

from .invites import from_base32, readdress, split_invite

CIPHER, DH = ChaChaPolyCipher(), X25519DH()
KPSK0 = PSKPatternModifier(0).modify(KHandshakePattern())


def start_noise(pattern, initiator, prologue, **keys):
    state = HandshakeState(SymmetricState(CipherState(CIPHER), Blake2bHash()), DH)
    state.initialize(pattern, initiator, prologue, **keys)
    return state


def encrypt(state, nonce, plaintext, associated=b""):
    state.set_nonce(nonce)
    return state.encrypt_with_ad(associated, plaintext)


def decrypt(state, nonce, ciphertext):
    state.set_nonce(nonce)
    return state.decrypt_with_ad(b"", ciphertext)


class Invite:
    """A decoded invite. `url` is the room's WebSocket URL."""

    def __init__(self, text):
        parts = split_invite(text)
        assert readdress(text) == parts.geturl(), "wrong checksum"
        prefix, _, segment = parts.path.rpartition("/")
        self.code, rest = segment[:32], segment[38:]
        decoded = from_base32(self.code)
        assert decoded[0] == 1, "unknown version"
        assert decoded[17:] == hashlib.blake2b(decoded[:17]).digest()[:3], "wrong check"
        self.secret = decoded[1:17]
        self.seed, self.psk = self.derive(b"relan signing key"), self.derive(b"relan psk")
        self.signing_key = Ed25519PrivateKey.from_private_bytes(self.seed)
        self.room_key = self.signing_key.public_key().public_bytes(Encoding.Raw, PublicFormat.Raw)
        scheme = {"relan": "ws", "relans": "wss"}[parts.scheme]
        self.url = parts._replace(scheme=scheme, path=f"{prefix}/keyed-{self.room_key.hex()}{rest}").geturl()

    def derive(self, data):
        return hashlib.blake2b(data, digest_size=32, key=self.secret).digest()

    def prekey(self, public):
        return public + self.derive(b"relan prekey" + public)[:16]

    def prove(self, challenge, static, prekey_pair):
        """Returns the fields of PROOF, and the UDP keys from and to the relay."""
        noise = start_noise(NXHandshakePattern(), False, b"relan join 1" + self.room_key, s=static)
        noise.read_message(challenge, bytearray())
        message = bytearray()
        udp_keys = noise.write_message(self.prekey(prekey_pair.public.data), message)
        return self.signing_key.sign(noise.symmetricstate.get_handshake_hash()) + message, udp_keys

    def peer_noise(self, initiator, sender, receiver, prekey_pair, their_prekey):
        """Starts the handshake for messages from the index `sender` to the index `receiver`."""
        assert their_prekey == self.prekey(their_prekey[:32]), "the prekey has a wrong MAC"
        keys = {"s": prekey_pair, "rs": DH.create_public(their_prekey[:32]), "psks": [self.psk]}
        return start_noise(KPSK0, initiator, b"relan peer 1" + bytes([sender, receiver]), **keys)

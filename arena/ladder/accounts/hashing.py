"""Secrets are kept only as salted hashes.

One that somebody chose may be guessable, so it gets scrypt, with the cost at which it was made. One that the
arena drew cannot be guessed at any speed, so it gets SHA-256, and a whole class can sign in at once.
"""

import hashlib
import hmac
import secrets

_COST = (1 << 14, 8, 1)
_MOST_MEMORY = 1 << 28


def new_secret() -> str:
    """96 bits in letters and digits, so that no shell or spreadsheet makes anything else of it."""
    return "s" + secrets.token_hex(12)


def quick_hash(secret: str) -> str:
    salt = secrets.token_bytes(16)
    return f"sha256${salt.hex()}${_sha256(secret, salt)}"


def slow_hash(secret: str) -> str:
    salt = secrets.token_bytes(16)
    return "$".join(["scrypt", *map(str, _COST), salt.hex(), _scrypt(secret, salt, *_COST)])


def is_slow(hashed: str) -> bool:
    return hashed.startswith("scrypt$")


def secret_matches(secret: str, hashed: str) -> bool:
    if is_slow(hashed):
        n, r, p, salt, digest = hashed.split("$")[1:6]
        return hmac.compare_digest(_scrypt(secret, bytes.fromhex(salt), int(n), int(r), int(p)), digest)
    _, salt, digest = hashed.split("$")
    return hmac.compare_digest(_sha256(secret, bytes.fromhex(salt)), digest)


def _sha256(secret: str, salt: bytes) -> str:
    return hashlib.sha256(salt + secret.encode()).hexdigest()


def _scrypt(secret: str, salt: bytes, n: int, r: int, p: int) -> str:
    return hashlib.scrypt(secret.encode(), salt=salt, n=n, r=r, p=p, maxmem=_MOST_MEMORY, dklen=32).hex()

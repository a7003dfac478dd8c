"""Secrets are kept only as salted scrypt hashes, each with the cost at which it was made."""

import hashlib
import hmac
import secrets

_COST = (1 << 14, 8, 1)
_MOST_MEMORY = 1 << 28


def new_secret() -> str:
    """96 bits in letters and digits, so that no shell or spreadsheet makes anything else of it."""
    return "s" + secrets.token_hex(12)


def hash_secret(secret: str) -> str:
    salt = secrets.token_bytes(16)
    return "$".join(["scrypt", *map(str, _COST), salt.hex(), _scrypt(secret, salt, *_COST)])


def secret_matches(secret: str, hashed: str) -> bool:
    _, n, r, p, salt, digest = hashed.split("$")
    return hmac.compare_digest(_scrypt(secret, bytes.fromhex(salt), int(n), int(r), int(p)), digest)


def _scrypt(secret: str, salt: bytes, n: int, r: int, p: int) -> str:
    return hashlib.scrypt(secret.encode(), salt=salt, n=n, r=r, p=p, maxmem=_MOST_MEMORY, dklen=32).hex()

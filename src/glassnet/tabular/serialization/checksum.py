"""A SHA-256 of the whole model file, stored in the file's own metadata.

The digest is computed with its own 64 hexadecimal digits replaced by zeros.
"""

import hashlib

PLACEHOLDER = "0" * 64


def insert_checksum(content: bytes) -> bytes:
    """Replace the first PLACEHOLDER in `content` with the digest of `content`."""
    return content.replace(PLACEHOLDER.encode(), hashlib.sha256(content).hexdigest().encode(), 1)


def verify_checksum(content: bytes, checksum: str) -> None:
    """Raise ValueError unless `content` is what `insert_checksum` returned."""
    original = content.replace(checksum.encode(), PLACEHOLDER.encode(), 1)
    if hashlib.sha256(original).hexdigest() != checksum:
        raise ValueError("its SHA-256 checksum doesn't match its content")

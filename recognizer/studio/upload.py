"""A file that the page sends in pieces, into a hidden copy in the studio's folder."""

import secrets

from recognizer.corpus.records import naming
from recognizer.corpus.text import check_size
from recognizer.errors import InputError
from recognizer.studio.folder import COPY_PREFIX, StudioFolder


class Upload:
    def __init__(
        self, folder: StudioFolder, name: str, size: int, limit: int, suffix: str = ""
    ) -> None:
        with naming(name):
            if not size > 0:
                raise InputError("the file is empty")
            check_size(size, limit)
        self.file = folder.path / f"{COPY_PREFIX}-{secrets.token_hex(8)}{suffix}"
        self._size, self._received = size, 0
        folder.write(self.file.name, b"")

    def receive(self, offset: int, piece: bytes) -> bool:
        """Take the bytes from `offset` on, unless they came before. True if they end the file."""
        if offset + len(piece) <= self._received:
            return False
        if offset != self._received or offset + len(piece) > self._size:
            raise InputError("a piece of the file is out of place; open it again")
        with self.file.open("r+b") as file:
            file.seek(offset)
            file.write(piece)
        self._received += len(piece)
        return self._received == self._size

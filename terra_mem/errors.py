"""Expected trouble. Each face shows the message; anything else that is raised is a bug of ours."""


class Refused(Exception):
    """The answer is no. The message names the cause and, where there is one, the way out."""


class NotFound(Refused):
    """There is no such project, card, procedure or commit."""


class InvalidInput(Refused):
    """What was given cannot be used as it is, and nothing was changed."""


class BadFile(Refused):
    """One file cannot be used. Other files still can."""

    def __init__(self, path: str, line: int, cause: str) -> None:
        super().__init__(f"{path}:{line}: {cause}")
        self.path, self.line, self.cause = path, line, cause


class BadValue(BadFile):
    """A file cannot be used because of what one of its keys holds."""

    def __init__(self, path: str, line: int, key: str, cause: str) -> None:
        super().__init__(path, line, f"{key}: {cause}")
        self.key = key


class CannotWrite(Refused):
    """The disk is full or read-only, which is no fault of what was being written."""

    def __init__(self, path: str, cause: str) -> None:
        super().__init__(f"cannot write {path}: {cause}")

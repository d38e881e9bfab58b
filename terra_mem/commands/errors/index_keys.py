"""The keys by which the index finds a pitfall card."""

from collections.abc import Iterator

from terra_mem.commands.errors.cause import signature_family, signature_kind
from terra_mem.commands.errors.diagnose import find_signatures
from terra_mem.commands.errors.error_text import main_error_line, normalise_error
from terra_mem.text.words import command_words


def failure_keys(signature: str, error: str, fix: str) -> Iterator[tuple[str, str]]:
    """The (kind, value) keys of a pitfall.

    A card written by hand has no signature, and an error that no pattern knows goes by a word.
    """
    families = [signature_family(signature)] if signature else find_signatures(error)
    yield from (("signature", name) for name in families)
    if error and (not families or signature_kind(signature) == "error"):
        yield "error", max(normalise_error(main_error_line(error)).split(), key=len, default="")
    yield from (("fix", word) for word in command_words(fix)[-1:])

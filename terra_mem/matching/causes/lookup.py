"""The keys by which the index finds a pitfall card."""

from collections.abc import Iterator

from terra_mem.matching.causes.cause import family, kind_of
from terra_mem.matching.causes.diagnose import signatures_in
from terra_mem.matching.causes.wording import levelled, telling_line
from terra_mem.matching.words import command_words


def failure_keys(signature: str, error: str, fix: str) -> Iterator[tuple[str, str]]:
    """A card written by hand has no signature; an error that no pattern knows goes by a word."""
    families = [family(signature)] if signature else signatures_in(error)
    yield from (("signature", name) for name in families)
    if error and (not families or kind_of(signature) == "error"):
        yield "error", max(levelled(telling_line(error)).split(), key=len, default="")
    yield from (("fix", word) for word in command_words(fix)[-1:])

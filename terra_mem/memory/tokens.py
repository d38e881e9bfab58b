"""Cut text into what is indexed and searched. FTS5 then folds accents, and stems."""

import re
import unicodedata

WINDOW = 3  # paragraphs a passage
MAX_PASSAGES = 4096
_MAX_PARAGRAPH_LINES = 4  # a longer block is a list, a log or a dialogue: each line stands alone

WORD = r"[^\W_]+"
CJK = "[\u3041-\u3096\u30a1-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0002fa1f]+"
_CAMEL = r"(?<![^\W_])[a-zA-Z0-9]*?(?:[a-z][A-Z]|[A-Z0-9][A-Z][a-z]{2})[a-zA-Z0-9]*"
_CAMEL_BOUNDARY = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})"
_SYMBOL_WORD = r"(?<![\w-])(?:--?[a-zA-Z][a-zA-Z0-9-]*|[a-zA-Z]+(?:\+\+|#(?!\w)))"
_SYMBOL_NAMES = str.maketrans({"-": "0dash", "+": "0plus", "#": "0sharp"})

# Stemming takes "failed" to "fail", but cannot take "broke" to "break".
_IRREGULAR = """
began:begin begun:begin bought:buy broke:break broken:break brought:bring built:build came:come
caught:catch children:child chose:choose chosen:choose drew:draw drawn:draw drove:drive felt:feel
flew:fly forgot:forget forgotten:forget found:find froze:freeze frozen:freeze gave:give given:give
gone:go got:get grew:grow grown:grow heard:hear held:hold hid:hide hidden:hide hung:hang
indices:index kept:keep knew:know learnt:learn lost:lose made:make meant:mean met:meet
overrode:override overwritten:overwrite overwrote:overwrite paid:pay ran:run rebuilt:rebuild
reran:rerun rewritten:rewrite rewrote:rewrite said:say saw:see seen:see sent:send shown:show
slept:sleep sold:sell spent:spend spoke:speak taken:take taught:teach thought:think threw:throw
thrown:throw told:tell took:take went:go won:win written:write wrote:write
"""
_BASE_FORMS = dict(pair.split(":") for pair in _IRREGULAR.split())


def to_base_forms(text: str) -> str:
    """Case folded, and each irregular word in its base form. Cards and queries both pass here."""
    pieces = re.split(f"({WORD}(?:['’]t\\b)?)", text.casefold())
    return "".join(map(_BASE_FORMS.get, pieces, pieces))


def index_text(text: str) -> str:
    """The text, with the tokens added that splitting at punctuation would lose."""
    if not text.isascii():
        text = re.sub(
            CJK, lambda run: f" {' '.join(bigrams(run[0]))} {run[0][-1]} ", normalise_unicode(text)
        )
    added = symbol_tokens(text) + [" ".join(split_camel_case(name)) for name in camel_names(text)]
    return to_base_forms(" ".join([text, *added]))


def normalise_unicode(text: str) -> str:
    """Full-width letters, ligatures and decomposed accents in their ordinary form."""
    return unicodedata.normalize("NFKC", text)


def bigrams(run: str) -> list[str]:
    """These scripts put no spaces between words, most of which have two characters."""
    return [run[start : start + 2] for start in range(len(run) - 1)]


def symbol_tokens(text: str) -> list[str]:
    """One token each for `--force`, `C++` and `C#`, which are not `force` and `C`."""
    if not any(sign in text for sign in "-+#"):
        return []
    return [word.translate(_SYMBOL_NAMES) for word in re.findall(_SYMBOL_WORD, text)]


def camel_names(text: str) -> list[str]:
    return re.findall(_CAMEL, text)


def split_camel_case(name: str) -> list[str]:
    return re.split(_CAMEL_BOUNDARY, name)


def split_paragraphs(body: str) -> list[str]:
    found: list[str] = []
    for block in re.split(r"\n[ \t]*\n", body):
        lines = block.strip("\n").split("\n")
        found += lines if len(lines) > _MAX_PARAGRAPH_LINES else ["\n".join(lines)]
    found = [paragraph for paragraph in found if paragraph.strip()]
    step = len(found) // MAX_PASSAGES + 1
    return ["\n".join(found[start : start + step]) for start in range(0, len(found), step)]


def passage_windows(parts: list[str]) -> list[str]:
    """Every run of three paragraphs; a short text is one passage."""
    starts = range(max(len(parts) - WINDOW, 0) + 1)
    return ["\n".join(parts[start : start + WINDOW]) for start in starts]

"""The cards that `forget` and `remember` would end, which they name by words and not by id."""

from terra_mem.commands.invocation import Invocation, is_glob, is_unknown
from terra_mem.memory.memory import Memory
from terra_mem.memory.naming import may_name
from terra_mem.rules.corrections import overruled_by
from terra_mem.store.cards import Card

_FORGET_OPTIONS = ("--json", "--restore", "--")
_REMEMBER_VALUES = ("--avoid", "--prefer", "--subtype", "--scope")


def would_forget(call: Invocation, card: Card) -> bool:
    """Even if the words fit other cards too, as those may be gone by the time that it runs."""
    words = call.args[call.args.index("forget") + 1 :]
    if any(is_unknown(word) or is_glob(word) for word in words):
        return True
    texts = (" ".join(" ".join(run).split()) for run in _sentences(words, _FORGET_OPTIONS))
    return any(text and may_name(text, card) for text in texts)


def would_overrule(call: Invocation, memory: Memory) -> set[str]:
    """The ids of the rules that a correction contradicts, and so supersedes."""
    name = "remember" if call.positionals()[:1] == ["remember"] else "correct"
    words, rest = [], iter(call.args[call.args.index(name) + 1 :])
    for word in rest:
        if word in _REMEMBER_VALUES:
            next(rest, None)
        elif word not in ("--json", "--") and word.partition("=")[0] not in _REMEMBER_VALUES:
            words.append(word)
    text = (call.stdin or "") if words == ["-"] else " ".join(words)
    prefer = call.value("--prefer") or ""
    return {card.id for card in overruled_by(memory, text, call.values("--avoid"), prefer)}


def _sentences(words: tuple[str, ...], options: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The ways to read it: an option is a word within unquoted words, and after `--`."""
    start = next((at for at, word in enumerate(words) if word not in options), len(words))
    end = next((at for at in range(len(words), start, -1) if words[at - 1] not in options), start)
    cut = words.index("--") if "--" in words else len(words)
    return [words[start:end], (*(w for w in words[:cut] if w not in options), *words[cut + 1 :])]

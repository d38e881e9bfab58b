"""Write the tables in terra_mem/reminders/rarity/, from the fitted prompts and from wordfreq.

python training/word_rarity.py
"""

import json
import math
from collections import Counter
from pathlib import Path

import wordfreq

from terra_mem.reminders.prompt_terms import is_ideographic, read_sentences

HERE = Path(__file__).parent
TABLES = HERE.parent / "terra_mem/reminders/rarity"
CREDIT = (
    "# Written by training/word_rarity.py. Adapted from the data of wordfreq 3.1.1 by Robyn Speer,",
    "# which draws on Google Books Ngrams, Wikipedia, OpenSubtitles, the freely available SUBTLEX",
    "# lists of Marc Brysbaert and others, and more: https://github.com/rspeer/wordfreq#license",
    "# This file is under CC BY-SA 4.0: https://creativecommons.org/licenses/by-sa/4.0/",
)
RAREST = 1e-6  # of English words that are listed, and what is added to every share
MIN_PAIR_COUNT = 3
LANGUAGES = "ar cs da de es fi fr id it ja ko nb nl pl pt ro ru sv tr uk vi zh"
WORDS_A_LANGUAGE = 700
WORDS_WITHOUT_SPACES = 3000  # of Chinese, Japanese and Korean, whose words are nearly all short
# Invented prompts paste few logs. These names are in those of any project.
EVERYDAY_NAMES = """
README.md CLAUDE.md AGENTS.md CHANGELOG.md package.json tsconfig.json pyproject.toml Cargo.toml
go.mod index.ts index.js index.html main.go main.py main.rs lib.rs mod.rs app.py __init__.py
page.tsx App.tsx utils.py utils.ts settings.json config.json .env.local src/app src/lib
src/components src/main api/v1 node_modules site-packages github.com usr/local usr/bin console.log
localhost stdout stderr traceback user_id created_at updated_at TypeError ValueError KeyError
AttributeError AssertionError SyntaxError RuntimeError ReferenceError ImportError
ModuleNotFoundError tsx jsx py js ts rs rb md yml src lib cmd
"""
EVERYDAY_SHARE = 5e-4


def prompt_shares():
    """The share of each word and pair in the prompts. One prompt counts a term once."""
    lines = (line for path in sorted(HERE.glob("data/fitted*.jsonl")) for line in path.open("rb"))
    prompts = read_sentences(json.loads(line)["text"] for line in lines)
    total = sum(len(prompt.text.split()) for prompt in prompts)
    counts = Counter(term for prompt in prompts for term in (*prompt.terms, *prompt.pairs))
    kept = {term: n for term, n in counts.items() if " " not in term or n >= MIN_PAIR_COUNT}
    shares = Counter({term: n / total for term, n in kept.items()})
    for name in read_sentences(EVERYDAY_NAMES.split()):
        for term in name.pairs or name.terms:
            shares[term] = max(shares[term], EVERYDAY_SHARE)
    return shares


def language_shares(language, limit=None):
    frequencies = wordfreq.get_frequency_dict(language)
    words = [word for word, share in frequencies.items() if share >= RAREST and "0" not in word]
    shares = Counter()
    for word in read_sentences(words[:limit]):
        for stem in word.terms:
            shares[stem] += frequencies[word.text]
    return shares


def write_table(name, shares):
    lines = (f"{term}\t{-math.log(share + RAREST):.1f}" for term, share in shares.items())
    # The credit sorts before every word, so that a search can take the whole file.
    text = "\n".join([*CREDIT, *sorted(lines, key=str.encode), ""])
    (TABLES / name).write_text(text, encoding="utf-8")


def main():
    both = prompt_shares() + language_shares("en")
    english = {term: share if " " in term else share / 2 for term, share in both.items()}
    write_table("english.tsv", {t: share for t, share in english.items() if not is_ideographic(t)})
    others = Counter()
    for language in LANGUAGES.split():
        limit = WORDS_WITHOUT_SPACES if language in ("ja", "ko", "zh") else WORDS_A_LANGUAGE
        others |= language_shares(language, limit)
    write_table("other_languages.tsv", others)


if __name__ == "__main__":
    main()

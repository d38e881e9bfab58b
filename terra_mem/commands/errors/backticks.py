"""Text in backticks, such as Markdown in a commit message, that the shell ran as a command."""

import re
from collections.abc import Iterator

from terra_mem.commands.arguments import subcommand_words
from terra_mem.commands.command import Command
from terra_mem.commands.errors.cause import (
    BACKTICKS,
    BACKTICKS_IN_HEREDOC,
    Cause,
    signature_subject,
)
from terra_mem.commands.errors.messages import ErrorMessage
from terra_mem.commands.invocation import Invocation, source_text
from terra_mem.commands.tokens import Lexer, Token, TooComplex, is_heredoc

_WORDING = {
    BACKTICKS: (
        "the shell runs backticks inside double quotes as a command",
        "put the text in single quotes, or a backslash before each backtick",
    ),
    BACKTICKS_IN_HEREDOC: (
        "the shell runs backticks inside an unquoted heredoc as a command",
        "quote the heredoc's delimiter: <<'EOF'",
    ),
}


def quoted_backticks(line: str) -> dict[str, str]:
    """Each text in backticks that stands inside other text, with the signature of that slip."""
    try:
        return dict(_find_backticks(Lexer(line).tokens())) if "`" in line else {}
    except TooComplex:
        return {}


def backticks_cause(
    message: ErrorMessage, culprit: Invocation | None, command: Command, texts: dict[str, str]
) -> Cause | None:
    """The quoting as the cause, if the message came of running one of these texts."""
    text = next((text for text in texts if _came_of(message, culprit, text)), None)
    if text is None:
        return None
    holders = [call for call in command.calls if f"`{text}`" in call.text + (call.stdin or "")]
    holder = next((call for call in holders if not call.via), Invocation(""))
    signature, program = texts[text], " ".join(subcommand_words(holder))
    title, hint = _WORDING[signature]
    part = source_text(holder) or command.text.strip()
    subject = signature_subject(signature)
    return Cause("shell", subject, program, title, title, part, signature, (), hint)


def _find_backticks(tokens: list[Token]) -> Iterator[tuple[str, str]]:
    for token in tokens:
        in_heredoc = token.kind == "redirect" and is_heredoc(token.text)
        for part in token.parts:
            if part.text.startswith("`") and part.kind != "text" and (part.quoted or in_heredoc):
                yield part.text[1:-1], BACKTICKS_IN_HEREDOC if in_heredoc else BACKTICKS
            elif part.inner:
                yield from _find_backticks(part.inner)


def _came_of(message: ErrorMessage, culprit: Invocation | None, text: str) -> bool:
    if culprit and culprit.via == "$()" and culprit.text.strip() in text:
        return True
    if message.pattern.kind == "shell":
        return "command substitution" in message.line or message.subject in text.split()
    # The shell names the first word that it tried to run.
    named = re.findall(r": ([^\s:]+)(?=: |$)", message.line)
    return message.pattern.kind in ("program", "script", "permission") and any(
        word in named for word in text.split()[:1]
    )

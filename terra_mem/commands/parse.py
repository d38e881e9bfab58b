"""Read a command line as the programs that it would run. Nothing is ever run."""

import os
from collections.abc import Mapping
from functools import lru_cache

from terra_mem.commands.expansion import Variables, expand, join_words
from terra_mem.commands.invocation import (
    Invocation,
    ParsedScript,
    Redirect,
    Word,
    is_assignment,
    parse_assignments,
    producer_of,
    with_text,
)
from terra_mem.commands.layers import run_by_wrapper, with_command
from terra_mem.commands.nested_commands import REMOTE_HOME, NestedCommand, find_nested_commands
from terra_mem.commands.predicted_output import predict_output
from terra_mem.commands.syntax import SyntaxNode, build_tree
from terra_mem.commands.tokens import MAX_DEPTH, Lexer, Token, TooComplex, WordPart, is_heredoc
from terra_mem.commands.tools import find_tool

MAX_COMMANDS = 3000
MAX_TEXT = 4_000_000  # read or expanded, in all
MAX_EXPORTED = 50
MAX_LOOP_ITERATIONS = 24  # of a loop; past that its variable is unknown

# Our environment is not the agent's shell's, so only what is surely shared is taken from it.
_SHARED = ("HOME", "TMPDIR", "USER")
_READ_A_FILE = ("psql", "mongosh", "cqlsh")  # whose `-f FILE` is another way to say `< FILE`
_DECLARING = ("export", "local", "declare", "readonly", "typeset")
_LEAVING = ("exit", "return", "continue", "break", "die")


def parse(
    command: str,
    cwd: str = "",
    env: Mapping[str, str] | None = None,
    missing: frozenset[str] = frozenset(),
) -> ParsedScript:
    """`env` adds variables whose values are known, such as a procedure's parameters.

    A `cd` to one of the `missing` folders fails, and what depends on its success is left out.
    """
    known = {name: os.environ[name] for name in _SHARED if os.environ.get(name)}
    return _parse(command, cwd, tuple({"TMPDIR": "/tmp", **known, **(env or {})}.items()), missing)


@lru_cache(maxsize=8)
def _parse(
    command: str, cwd: str, env: tuple[tuple[str, str], ...], missing: frozenset[str]
) -> ParsedScript:
    reader, shell = _ScriptWalker(missing), _ShellState({name: [value] for name, value in env})
    shell.move(cwd or ".")
    try:
        reader.script(command, shell)
        reader.exit()
    except (TooComplex, RecursionError):
        return ParsedScript(tuple(reader.found), complete=False, truncated=True)
    return ParsedScript(tuple(reader.found), reader.complete)


class _ShellState:
    """What one shell process knows, and what its commands inherit."""

    def __init__(self, variables: Variables) -> None:
        self.variables = variables
        self.functions: dict[str, SyntaxNode] = {}
        self.folders: tuple[str, ...] = ()
        self.exported: tuple[tuple[str, str], ...] = ()
        self.cwd = self.remote = self.via = ""
        self.stdin: str | None = None
        self.piped_from: Invocation | None = None
        self.placeholder: Word | None = None
        self.repeated = self.exits_on_error = self.cd_failed = self.ended = False

    def child(self, *, shared: bool = False) -> "_ShellState":
        child = _ShellState({})
        vars(child).update(vars(self))
        if not shared:
            child.variables, child.functions = dict(self.variables), dict(self.functions)
        return child

    def move(self, folder: str) -> None:
        self.variables["OLDPWD"] = [self.cwd or Word("$OLDPWD", unknown=True)]
        self.variables["PWD"] = [folder if os.path.isabs(folder) else Word("$PWD", unknown=True)]
        self.cwd = folder

    def bind(self, parameters: tuple[str, ...]) -> None:
        self.variables["@"] = list(parameters[1:])
        self.variables.update({str(n): [value] for n, value in enumerate(parameters[:10])})


class _ScriptWalker:
    def __init__(self, missing: frozenset[str]) -> None:
        self._missing = missing
        self.found: list[Invocation] = []
        self.complete = True
        self._files: dict[str, str] = {}
        self._traps: list[tuple[Invocation, NestedCommand, _ShellState]] = []
        self._commands = self._text = self._depth = self._steps = 0

    def script(self, source: str, shell: _ShellState) -> None:
        self._count_text(len(source))
        lexer = Lexer(source)
        lexer.steps = self._steps
        tokens = lexer.tokens()
        self._steps = lexer.steps
        self.complete &= lexer.complete
        self._tokens(tokens, shell)

    def exit(self) -> None:
        while self._traps:
            self._run_nested(*self._traps.pop(0))

    def _tokens(self, tokens: list[Token], shell: _ShellState) -> str | None:
        nodes, valid = build_tree(tokens)
        self.complete &= valid
        if nodes and nodes[-1].separator == ";":
            nodes[-1].separator = ""
        return self._nodes(nodes, shell)

    def _nodes(self, nodes: list[SyntaxNode], shell: _ShellState) -> str | None:
        """Walk a list of commands. Returns what they print, if that can be told."""
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise TooComplex
        inherited, piped = (shell.stdin, shell.piped_from), False
        printed: list[str | None] = []
        after_failure = ""  # the separator that follows a failed `cd`, or what it skipped
        for node in nodes:
            if shell.ended:
                break
            if after_failure in ("&&", "|"):
                shell.ended, after_failure = node.is_condition, node.separator
                continue
            start = len(self.found)
            own = shell.child() if piped or node.separator == "|" else shell
            output = self._command(node, own) if node.kind == "command" else self._group(node, own)
            if after_failure == "||":
                shell.ended |= any(call.program in _LEAVING for call in self.found[start:])
            after_failure = node.separator if shell.cd_failed else ""
            if shell.cd_failed:
                is_fatal = shell.exits_on_error and node.separator not in ("&&", "||")
                shell.ended, shell.cd_failed = node.is_condition or is_fatal, False
            piped = node.separator == "|"
            if piped:
                shell.stdin = output
                shell.piped_from = self._last_since(start, shell.via)
            else:
                shell.stdin, shell.piped_from = inherited
                printed.append(output)
        self._depth -= 1
        known = [text for text in printed if text is not None]
        return join_words(known) if known and len(known) == len(printed) else None

    def _last_since(self, start: int, via: str) -> Invocation | None:
        return next((call for call in reversed(self.found[start:]) if call.via == via), None)

    def _group(self, node: SyntaxNode, shell: _ShellState) -> str | None:
        if node.kind == "function":
            shell.functions.update({word.text: node for word in node.words})
            return None
        start, outer_stdin = len(self.found), shell.stdin
        redirects, shell.stdin = self._redirects(node, shell)
        repeated, shell.repeated = shell.repeated, shell.repeated or node.kind in ("for", "while")
        if node.kind == "for":
            output = self._loop(node, shell)
        else:
            self._words(node.words, shell)
            output = self._nodes(node.body, shell.child() if node.kind == "subshell" else shell)
        shell.stdin, shell.repeated = outer_stdin, repeated
        own = [n for n in range(start, len(self.found)) if self.found[n].via == shell.via]
        for n in own:
            call = self.found[n]
            self.found[n] = call._replace(
                redirects=call.redirects + redirects,
                separator=node.separator if n == own[-1] else call.separator,
            )
        return output

    def _loop(self, node: SyntaxNode, shell: _ShellState) -> str | None:
        name = node.words[0].text if node.words else ""
        values = self._words(node.words[2:], shell)
        if not 0 < len(values) <= MAX_LOOP_ITERATIONS:
            values = [Word(f"${name}", unknown=True)]
        start, outputs = len(self.found), []
        for value in values:
            shell.variables[name] = [value]
            outputs.append(self._nodes(node.body, shell))
        self.found[start:] = dict.fromkeys(self.found[start:])
        return None if None in outputs else join_words([text or "" for text in outputs])

    def _command(self, node: SyntaxNode, shell: _ShellState) -> str | None:
        count = next((n for n, w in enumerate(node.words) if not is_assignment(w.text)), None)
        leading, rest = node.words[:count], node.words[count:] if count is not None else []
        target = shell.child() if rest and leading else shell
        assignments = [self._assign(token, target) for token in leading]
        if rest and rest[0].text in _DECLARING:
            words = [
                "=".join(self._assign(token, shell)) if is_assignment(token.text) else token.text
                for token in rest
            ]
        else:
            words = self._words(rest, shell)
        redirects, stdin = self._redirects(node, shell)
        call = Invocation(
            "",
            words=tuple(words),
            text=node.text,
            stdin=stdin,
            redirects=redirects,
            separator=node.separator,
            assignments=tuple(assignments),
        )
        return self._run(call, shell)

    def _run(self, call: Invocation, shell: _ShellState) -> str | None:
        self._commands += 1
        if self._commands > MAX_COMMANDS:
            raise TooComplex
        if (mark := shell.placeholder) is not None:
            marked = (
                Word(w, unknown=True, source=mark.source) if mark in w else w for w in call.words
            )
            call = call._replace(words=tuple(marked))
        call = call._replace(cwd=shell.cwd, remote=shell.remote, inherited=shell.exported)
        call = call._replace(repeated=shell.repeated or mark is not None)
        call = with_command(call._replace(via=shell.via, piped_from=shell.piped_from), call.words)
        while wrapped := run_by_wrapper(call):
            if len(call.wrappers) > MAX_DEPTH:
                raise TooComplex
            call = wrapped
        if function := shell.functions.get(call.typed):
            inner = shell.child()
            del inner.functions[call.typed]
            inner.bind((call.typed, *call.args))
            return self._nodes(function.body, inner)
        if call.program in _READ_A_FILE and (name := call.value("-f", "--file")):
            call = call._replace(stdin=self._text_in(name, call.cwd) or call.stdin)
        self.found.append(call)
        self._builtin(call, shell)
        for nested in find_nested_commands(call, self._files):
            if call.program == "trap":  # it runs at the end, with the variables of that time
                self._traps.append((call, nested, shell))
            else:
                self._run_nested(call, nested, shell)
        return self._print(call)

    def _run_nested(self, call: Invocation, nested: NestedCommand, shell: _ShellState) -> None:
        inner = shell.child(shared=nested.same_shell)
        inner.variables.update({name: [value] for name, value in call.assignments})
        inner.via, inner.stdin, inner.cwd = call.program, nested.stdin, call.cwd
        inner.placeholder = nested.placeholder or shell.placeholder
        inner.exported = nested.environment if nested.remote else call.environment
        if find_tool(call.program).nests == "shell" and not nested.same_shell:
            inner.exits_on_error = call.has_flag("-e")
        if nested.remote:
            inner.remote, inner.functions = nested.remote, {}
            inner.variables = {"HOME": [REMOTE_HOME]}
            inner.move(REMOTE_HOME if nested.remote.startswith("ssh") else "")
        if nested.cwd is not None:
            inner.move(nested.cwd)
        if nested.parameters is not None:
            inner.bind(nested.parameters)
        if nested.script is not None:
            # `eval "$(tool init)"` was read when it was expanded; its text would only repeat that.
            if not (producer_of(nested.script) and nested.script.startswith(("$(", "`"))):
                self.script(nested.script, inner)
        elif nested.words:
            self._count_text(sum(map(len, nested.words)))
            text = " ".join(nested.words)
            self._run(Invocation("", words=nested.words, text=text, stdin=nested.stdin), inner)
        if nested.same_shell:
            shell.cwd = inner.cwd

    def _builtin(self, call: Invocation, shell: _ShellState) -> None:
        if call.program in ("cd", "pushd"):
            name = next(iter(call.positionals()), None)
            if name in (None, "-"):
                name = shell.variables.get("OLDPWD" if name else "HOME", [""])[0]
            if name and not call.remote and call.path(name) in self._missing:
                shell.cd_failed = True
                return
            shell.folders += (shell.cwd,) * (call.program == "pushd")
            shell.move(call.path(name) or "" if name else "")
        elif call.program == "popd" and shell.folders:
            shell.move(shell.folders[-1])
            shell.folders = shell.folders[:-1]
        elif call.program == "read":
            for name in call.positionals(("-d", "-p", "-n", "-t", "-u")):
                shell.variables[name] = [Word(f"${name}", unknown=True, source=call.piped_from)]
        elif call.program == "set" and call.args[:1] == ("--",):
            shell.bind(("sh", *call.args[1:]))
        elif call.program == "set" and (call.has_flag("-e") or "errexit" in call.args):
            shell.exits_on_error = call.args[0].startswith("-")
        elif call.program == "unset":
            shell.variables.update({name: [""] for name in call.positionals()})
            shell.exported = tuple(pair for pair in shell.exported if pair[0] not in call.args)
        elif call.program == "export":
            shell.exported = (*shell.exported, *parse_assignments(call.args))[-MAX_EXPORTED:]

    def _print(self, call: Invocation) -> str | None:
        """Note the files that a command fills with known text, and return what else it prints."""
        output = predict_output(call, self._files)
        self._count_text(len(output or ""))
        sinks = [r for r in call.redirects if r.writes and not r.operator.startswith("2")]
        copies = call.positionals() if call.program == "tee" else []
        for sink in (*sinks, *(Redirect(">>", name) for name in copies)):
            if path := call.path(sink.target):
                earlier = self._files.pop(path, "")
                if output is not None:
                    self._files[path] = output if sink.overwrites else earlier + output
        return "" if sinks or call.program in ("cd", "pushd", "popd") else output

    def _assign(self, token: Token, shell: _ShellState) -> tuple[str, str]:
        name, _, start = token.parts[0].text.partition("=")
        parts = [WordPart("text", start), *token.parts[1:]]
        if parts[-1].kind == "array":
            values = self._words([t for t in parts[-1].inner or () if t.kind == "word"], shell)
        else:
            values = self._expand(parts, shell, split=False)
        if name.endswith("+"):
            name = name[:-1]
            earlier = shell.variables.get(name, [Word(f"${name}", unknown=True)])
            values = (
                earlier + values if parts[-1].kind == "array" else [join_words(earlier + values)]
            )
        shell.variables[name] = values
        return name, join_words(values, " ")

    def _redirects(
        self, node: SyntaxNode, shell: _ShellState
    ) -> tuple[tuple[Redirect, ...], str | None]:
        redirects, stdin = [], shell.stdin
        for operator, word in node.redirects:
            target = self._expand(word.parts, shell, split=False)[0]
            if is_heredoc(operator.text):
                stdin = self._expand(operator.parts, shell, split=False)[0]
            elif operator.text.endswith("<<<"):
                stdin = target
            elif operator.text in ("<", "0<"):
                stdin, shell.piped_from = self._text_in(target, shell.cwd), producer_of(target)
            redirects.append(Redirect(operator.text, target))
        return tuple(redirects), stdin

    def _text_in(self, name: str, cwd: str) -> str | None:
        """Of a file that the line wrote, or of `<(echo text)`."""
        if maker := producer_of(name):
            return predict_output(maker, self._files)
        return self._files.get(Invocation("", cwd=cwd).path(name) or "")

    def _words(self, tokens: list[Token], shell: _ShellState) -> list[str]:
        return [word for token in tokens for word in self._expand(token.parts, shell)]

    def _expand(
        self, parts: list[WordPart], shell: _ShellState, *, split: bool = True
    ) -> list[str]:
        def substitute(part: WordPart) -> str:
            inner, start = shell.child(), len(self.found)
            inner.via = "$()"
            output = self._tokens(part.inner or [], inner)
            if output is not None and part.kind == "command":
                return with_text(output, output.rstrip("\n"))
            return Word(part.text, unknown=True, source=self._last_since(start, "$()"))

        words = expand(parts, shell.variables, substitute, split=split)
        self._count_text(sum(map(len, words)) + 20 * len(words))
        return words

    def _count_text(self, characters: int) -> None:
        self._text += characters
        if self._text > MAX_TEXT:
            raise TooComplex

"""Write small transcripts in the shapes that the hosts use."""

import json
import time

from terra_mem.hosts.transcripts.formats import detect_format
from terra_mem.hosts.transcripts.source import TranscriptFile

START = 1_780_000_000
REFUSED = "The user doesn't want to proceed with this tool use. The tool use was rejected."


def stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%S.000Z", time.gmtime(seconds))


def read(path):
    """The events of a file, and its source, which has counted what it skipped."""
    source = TranscriptFile(str(path))
    return [sighting.event for sighting in detect_format(str(path)).read(source)], source


def outcomes(path):
    """Each command with its exit code, or with why it has none."""
    ran = (event for event in read(path)[0] if event.kind == "finished")
    return [(event.text, event.status or event.exit_code) for event in ran]


def said(path, kind="prompt"):
    return [event.text for event in read(path)[0] if event.kind == kind]


class Log:
    def __init__(self, start):
        self.records, self.at = [], start

    def add(self, record):
        self.at += 1
        self.records.append({"timestamp": stamp(self.at), **record})
        return self

    def save(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("".join(json.dumps(record) + "\n" for record in self.records))
        return path


class Claude(Log):
    def __init__(self, session="s1", cwd="/srv/shop", start=START, **common):
        super().__init__(start)
        self.common = {"sessionId": session, "cwd": str(cwd), "version": "2.1.100", **common}

    def record(self, kind, content, **fields):
        message = {"role": kind, "content": content}
        return self.add({"type": kind, "message": message, **self.common, **fields})

    def says(self, text, **fields):
        return self.record("user", text, **fields)

    def calls(self, command, text, *, error=False, tool="Bash", call=None, cwd=None, **details):
        call = call or f"toolu_{self.at}"
        use = {"type": "tool_use", "id": call, "name": tool, "input": {"command": command}}
        self.record("assistant", [use], **({"cwd": str(cwd)} if cwd else {}))
        result = {"type": "tool_result", "tool_use_id": call, "content": text, "is_error": error}
        return self.record("user", [result], toolUseResult=details or text)

    def runs(self, command, code=0, output="", **fields):
        text = f"Exit code {code}\n{output}" if code else output
        return self.calls(command, text, error=bool(code), **fields)


class Codex(Log):
    def __init__(self, thread="t1", cwd="/srv/shop", start=START, **meta):
        super().__init__(start)
        self.add({"type": "session_meta", "payload": {"id": thread, "cwd": str(cwd), **meta}})

    def item(self, kind, **payload):
        return self.add({"type": "response_item", "payload": {"type": kind, **payload}})

    def event(self, kind, **payload):
        return self.add({"type": "event_msg", "payload": {"type": kind, **payload}})

    def message(self, text, role="user"):
        return self.item("message", role=role, content=[{"type": "input_text", "text": text}])

    def calls(self, name, arguments, output, call=None):
        call = call or f"call_{self.at}"
        self.item("function_call", name=name, arguments=json.dumps(arguments), call_id=call)
        return self.item("function_call_output", call_id=call, output=output)

    def runs(self, command, code=0, output="", call=None):
        return self.calls("exec_command", {"cmd": command}, chunk(code, output), call)


def chunk(code=None, output="", process=None):
    state = f"running with session ID {process}" if process else f"exited with code {code}"
    header = f"Chunk ID: a1b2\nWall time: 0.1 seconds\nProcess {state}\nOriginal token count: 3"
    return f"{header}\nOutput:\n{output}"


def gemini_call(command, text, status="success", call=None, **arguments):
    response = {"functionResponse": {"response": {"output": text}}}
    return {
        "id": call or command,
        "name": "run_shell_command",
        "args": {"command": command, **arguments},
        "status": status,
        "result": [response],
    }

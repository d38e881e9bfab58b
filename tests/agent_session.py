"""Feed the handlers a session's events in this process, as a hook would."""

import time

from terra_mem.engine.handlers import handle_event
from terra_mem.store.events import Event


class Session:
    def __init__(self, checkout, name, *, at=None, agent=""):
        self.checkout, self.name, self.at, self.agent = checkout, name, at, agent
        self.memory = checkout.memory(for_agent=True, nonblocking=True)

    def start(self, source="startup"):
        self.memory.refresh()
        return self._send("started", source=source)

    def before(self, command):
        return self._send("proposed", text=command)

    def run(self, command, exit_code=0, output="", **fields):
        return self._send("finished", text=command, exit_code=exit_code, output=output, **fields)

    def edit(self, path):
        return self._send("edited", text=path)

    def say(self, prompt):
        return self._send("prompt", text=prompt)

    def stop(self, closing_words=""):
        return self._send("stopping", text=closing_words)

    def tool_fails(self, tool, error):
        return self._send("tool_failed", text=tool, output=error)

    def _send(self, kind, **fields):
        root, at = str(self.checkout.root), self.at or time.time()
        event = Event(kind, self.name, "claude", root, at, agent=self.agent, **fields)
        return handle_event(self.memory.refresh(full=False), event).to_model


def only_card(checkout):
    [card] = checkout.memory().index.cards(inactive=True)
    return card

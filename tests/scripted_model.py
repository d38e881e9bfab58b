"""A stand-in for each vendor's model API: it asks for the calls of a script, then answers."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SHELL_TOOLS = {
    "claude": ("Bash", "command"),
    "codex": ("exec_command", "cmd"),
    "gemini": ("run_shell_command", "command"),
    "copilot": ("bash", "command"),
    "opencode": ("bash", "command"),
}


def serve(host, calls, answer):
    """Listen on loopback. Returns the address, and the list to which requests are added.

    None among the calls stands for the answer, as at the end of a subagent's work.
    """
    endpoint, events_for = _APIS[host]
    requests = []

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"] or 0)) or "{}")
            if not self.path.partition("?")[0].endswith(endpoint):
                self.send_error(404)
                return
            requests.append(body)
            has_shell = f'"name": "{SHELL_TOOLS[host][0]}"' in json.dumps(body.get("tools"))
            call = calls.pop(0) if has_shell and calls else None
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in events_for(len(requests), call, answer):
                name = f"event: {event['type']}\n" if "type" in event else ""
                self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

        def log_message(self, *args):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}", requests


def _claude(number, call, answer):
    block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{number:04}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {"id": f"msg_{number:04}", "type": "message", "role": "assistant", "model": "mock"}
    stop = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _codex(number, call, answer):
    text = [{"type": "output_text", "text": answer}]
    item = {"type": "message", "role": "assistant", "id": f"msg_{number:04}", "content": text}
    if call:
        item = {"type": "function_call", "call_id": f"call_{number:04}", "name": call[0]}
        item["arguments"] = json.dumps(call[1])
        if "." in call[0]:  # a server's tool
            item["namespace"], item["name"] = call[0].split(".")
    usage = {"input_tokens": 10, "output_tokens": 1, "total_tokens": 11}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number:04}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number:04}", "usage": usage}},
    ]


def _gemini(number, call, answer):
    part = {"functionCall": {"name": call[0], "args": call[1]}} if call else {"text": answer}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": 10, "candidatesTokenCount": 1, "totalTokenCount": 11}
    return [{"candidates": [candidate], "usageMetadata": usage, "responseId": f"resp_{number:04}"}]


def _chat_completions(number, call, answer):
    delta = {"role": "assistant", "content": answer}
    if call:
        function = {"name": call[0], "arguments": json.dumps(call[1])}
        wanted = {"index": 0, "id": f"call_{number:04}", "type": "function", "function": function}
        delta = {"role": "assistant", "tool_calls": [wanted]}
    chunk = {"id": f"chat_{number:04}", "object": "chat.completion.chunk", "model": "mock"}
    end = {"index": 0, "delta": {}, "finish_reason": "tool_calls" if call else "stop"}
    usage = {"prompt_tokens": 10, "completion_tokens": 1, "total_tokens": 11}
    return [
        chunk | {"created": 0, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]},
        chunk | {"created": 0, "choices": [end], "usage": usage},
    ]


_APIS = {
    "claude": ("/messages", _claude),
    "codex": ("/responses", _codex),
    "gemini": (":streamGenerateContent", _gemini),
    "copilot": ("/completions", _chat_completions),
    "opencode": ("/completions", _chat_completions),
}

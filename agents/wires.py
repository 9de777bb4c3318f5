"""The four protocols in which clients talk to a model."""

import json

from .model import Answer, Json, ToolCall

STREAM = "text/event-stream"
JSON = "application/json"


def named_events(events: list[Json]) -> tuple[str, str]:
    return STREAM, "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)


class AnthropicMessages:
    def offers_tools(self, request: Json) -> bool:
        return bool(request.get("tools"))

    def respond(self, path: str, request: Json, answer: Answer, number: int) -> tuple[str, str]:
        usage = {"input_tokens": answer.input_tokens, "output_tokens": 10}
        if "count_tokens" in path:
            return JSON, json.dumps(usage)
        message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": request["model"]}
        blocks: list[tuple[Json, Json]] = [({"type": "text", "text": ""}, {"type": "text_delta", "text": answer.text})]
        for index, call in enumerate(answer.calls):
            start = {"type": "tool_use", "id": f"toolu_{number}_{index}", "name": call.name, "input": {}}
            blocks.append((start, {"type": "input_json_delta", "partial_json": json.dumps(call.arguments)}))
        events: list[Json] = [{"type": "message_start", "message": message | {"content": [], "usage": usage}}]
        for index, (start, delta) in enumerate(blocks):
            events.append({"type": "content_block_start", "index": index, "content_block": start})
            events.append({"type": "content_block_delta", "index": index, "delta": delta})
            events.append({"type": "content_block_stop", "index": index})
        ending = {"stop_reason": "tool_use" if answer.calls else "end_turn"}
        events.append({"type": "message_delta", "delta": ending, "usage": usage})
        return named_events([*events, {"type": "message_stop"}])


class OpenAiResponses:
    def offers_tools(self, request: Json) -> bool:
        offered = [request, *(item for item in request.get("input", []) if item.get("type") == "additional_tools")]
        return any(holder.get("tools") for holder in offered)

    def respond(self, path: str, request: Json, answer: Answer, number: int) -> tuple[str, str]:
        content = [{"type": "output_text", "text": answer.text}]
        items = [{"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}]
        items += [self.item(call) | {"call_id": f"call_{number}_{index}"} for index, call in enumerate(answer.calls)]
        usage = {"input_tokens": answer.input_tokens, "output_tokens": 10, "total_tokens": answer.input_tokens + 10}
        return named_events(
            [
                {"type": "response.created", "response": {"id": f"resp_{number}"}},
                *({"type": "response.output_item.done", "item": item} for item in items),
                {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
            ]
        )

    @staticmethod
    def item(call: ToolCall) -> Json:
        if isinstance(call.arguments, str):
            return {"type": "custom_tool_call", "name": call.name, "input": call.arguments}
        arguments = json.dumps(call.arguments)
        return {"type": "function_call", "name": call.name, "namespace": call.namespace, "arguments": arguments}


class OpenAiChat:
    def offers_tools(self, request: Json) -> bool:
        return bool(request.get("tools"))

    def respond(self, path: str, request: Json, answer: Answer, number: int) -> tuple[str, str]:
        calls = [
            {
                "index": index,
                "id": f"call_{number}_{index}",
                "type": "function",
                "function": {"name": call.name, "arguments": json.dumps(call.arguments)},
            }
            for index, call in enumerate(answer.calls)
        ]
        message = {"role": "assistant", "content": answer.text} | ({"tool_calls": calls} if calls else {})
        ending = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
        usage = {"prompt_tokens": answer.input_tokens, "completion_tokens": 10}
        header = {"id": f"chat_{number}", "model": request["model"], "created": 0}
        if not request.get("stream"):
            return JSON, json.dumps(header | {"choices": [ending | {"message": message}], "usage": usage})
        chunks = [
            header | {"choices": [{"index": 0, "delta": message}]},
            header | {"choices": [ending | {"delta": {}}], "usage": usage},
        ]
        return STREAM, "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"


class GeminiContent:
    def offers_tools(self, request: Json) -> bool:
        return any(tools.get("functionDeclarations") for tools in request.get("tools", []))

    def respond(self, path: str, request: Json, answer: Answer, number: int) -> tuple[str, str]:
        if ":countTokens" in path:
            return JSON, json.dumps({"totalTokens": answer.input_tokens})
        parts: list[Json] = [{"text": answer.text}]
        parts += [{"functionCall": {"name": call.name, "args": call.arguments}} for call in answer.calls]
        usage = {
            "promptTokenCount": answer.input_tokens,
            "candidatesTokenCount": 10,
            "totalTokenCount": answer.input_tokens + 10,
        }
        candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
        body = json.dumps({"candidates": [candidate], "usageMetadata": usage})
        return (STREAM, f"data: {body}\n\n") if ":streamGenerateContent" in path else (JSON, body)

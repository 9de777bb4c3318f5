"""The real frameworks, each with a scripted model that reads one file and then answers."""

import asyncio
import json

import pytest

import sightline


@pytest.fixture
def read_file(shop):
    def read_file(path: str) -> str:
        """Gives the text of a file."""
        return (shop / path).read_text()

    return read_file


def assert_read_the_invoice(server, session):
    graph = server.get(f"/api/sessions/{session}/graph")
    assert server.report(session)["tool_calls"] == 1
    assert [node["attention"] for node in graph["nodes"] if node["name"] == "render"] == ["read"]


def langgraph_agent(read_file):
    from langchain.agents import create_agent
    from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
    from langchain_core.messages import AIMessage

    class Scripted(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    call = {"name": "read_file", "args": {"path": "invoice.py"}, "id": "c1"}
    return create_agent(Scripted(messages=iter([AIMessage("Let me look.", tool_calls=[call]), "Done."])), [read_file])


def test_langgraph(server, shop, read_file):
    from sightline.langchain import SightlineHandler

    with sightline.session("langgraph", cwd=shop):
        langgraph_agent(read_file).invoke({"messages": ["Explain invoices."]}, {"callbacks": [SightlineHandler()]})
    assert_read_the_invoice(server, "langgraph")
    assert server.report("langgraph")["title"] == "Explain invoices."


def test_autogen(server, shop, read_file):
    from autogen_agentchat.agents import AssistantAgent
    from autogen_core import FunctionCall
    from autogen_core.models import CreateResult, RequestUsage
    from autogen_ext.models.replay import ReplayChatCompletionClient

    from sightline.autogen import observe

    call = FunctionCall("c1", json.dumps({"path": "invoice.py"}), "read_file")
    reply = CreateResult(finish_reason="function_calls", content=[call], usage=RequestUsage(0, 0), cached=False)
    abilities = {"function_calling": True, "vision": False, "json_output": False, "structured_output": False}
    model = ReplayChatCompletionClient([reply], model_info={**abilities, "family": "unknown"})

    async def work():
        async with sightline.session("autogen", cwd=shop):
            stream = AssistantAgent("reader", model, tools=[read_file]).run_stream(task="Explain invoices.")
            return [item async for item in observe(stream)]

    assert asyncio.run(work())
    assert_read_the_invoice(server, "autogen")


def test_crewai(server, shop, read_file):
    from crewai import Agent, BaseLLM, Crew, Task
    from crewai.tools import tool

    replies = iter(['Thought: look\nAction: read_file\nAction Input: {"path": "invoice.py"}', "Final Answer: done"])

    class Scripted(BaseLLM):
        def call(self, *_, **__):
            return next(replies)

        def supports_function_calling(self):
            return False

    agent = Agent(
        role="Reader", goal="Read", backstory="Reads", llm=Scripted(model="scripted"), tools=[tool(read_file)]
    )
    with sightline.session("crewai", cwd=shop), sightline.crewai.observe():
        Crew(
            agents=[agent], tasks=[Task(description="Explain invoices.", expected_output="Words", agent=agent)]
        ).kickoff()
    assert_read_the_invoice(server, "crewai")


@pytest.mark.parametrize("compression", ["none", "gzip"])
def test_the_opentelemetry_exporter_with_openinference_spans(server, read_file, compression):
    from openinference.instrumentation import using_session
    from openinference.instrumentation.langchain import LangChainInstrumentor
    from opentelemetry.exporter.otlp.proto.http import Compression
    from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
    from opentelemetry.sdk.trace import TracerProvider
    from opentelemetry.sdk.trace.export import SimpleSpanProcessor

    provider, headers = TracerProvider(), {"Authorization": f"Bearer {server.token}"}
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", headers=headers, compression=Compression(compression))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    LangChainInstrumentor().instrument(tracer_provider=provider)
    try:
        with using_session(f"spans-{compression}"):
            langgraph_agent(read_file).invoke({"messages": ["Explain invoices."]})
    finally:
        LangChainInstrumentor().uninstrument()
    assert server.report(f"spans-{compression}")["tool_calls"] == 1

    # A tool's span ends, and is sent, before the parent that names its session.
    tracer, tool = provider.get_tracer("test"), {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "look"}
    with tracer.start_as_current_span("agent", attributes={"gen_ai.conversation.id": f"late-{compression}"}):
        tracer.start_span("execute_tool look", attributes=tool).end()
    assert server.report(f"late-{compression}")["tool_calls"] == 1

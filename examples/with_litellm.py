"""Two litellm conversations, of which the second remembers the first. Needs OPENAI_API_KEY."""

from erstwhile import Memory
from erstwhile.integrations.litellm import ErstwhileLiteLLM

with Memory("./brain") as memory:
    llm = ErstwhileLiteLLM(memory)
    for text in ("We decided to host in Frankfurt.", "Where do we host?"):
        reply = llm.completion("openai/gpt-6-luna", [{"role": "user", "content": text}], namespace="acme")
        print(reply.choices[0].message.content)

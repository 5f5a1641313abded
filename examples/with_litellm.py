"""Logs every litellm completion, and recalls before each. Needs OPENAI_API_KEY."""

import litellm

from erstwhile import Memory
from erstwhile.integrations.litellm import ErstwhileLogger

memory = Memory("./brain")
litellm.callbacks.append(ErstwhileLogger(memory, namespace="acme"))

text = "We decided to host in Frankfurt."
recalled = memory.query(text, namespace="acme").as_context()
reply = litellm.completion(
    model="openai/gpt-6-luna",
    messages=[{"role": "system", "content": f"Be brief.\n{recalled}"}, {"role": "user", "content": text}],
    metadata={"session_id": "call-1"},
)
print(reply.choices[0].message.content)

"""A LangChain message history and retriever. Needs no API key."""

from erstwhile import Memory
from erstwhile.integrations.langchain import ErstwhileChatMessageHistory, ErstwhileRetriever

with Memory("./brain") as memory:
    history = ErstwhileChatMessageHistory(memory, "call-1", namespace="acme")
    history.add_user_message("We decided to host in Frankfurt.")
    history.add_ai_message("Noted.")
    memory.process()
    for document in ErstwhileRetriever(memory=memory, namespace="acme").invoke("Where do we host?"):
        print(document.page_content)

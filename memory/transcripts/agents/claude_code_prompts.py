"""Finds what a person typed in a line of Claude Code's log, which gives the user's role to much else."""

import re
from collections.abc import Iterator
from typing import Any

from erstwhile.transcripts.content import joined, text_parts
from erstwhile.transcripts.left_out import LeftOut
from erstwhile.transcripts.records import dig
from erstwhile.transcripts.spans import without_spans, wrapping_tag

# These share a line with typed words, or come from versions that don't record who wrote a line.
_INJECTED_TAGS = (
    r"system-reminder|command-(?:name|message)|local-command-[\w-]+|bash-(?:input|stdout|stderr|notification)"
    r"|ide_\w+|task-notification|[\w-]+-hook|(?:teammate|agent|cross-session)-message"
)
_INTERRUPTION = re.compile(r"^\[Request interrupted[^\]\n]*\](?! [a-z])", re.MULTILINE)
_BY_THE_PROGRAM = re.compile(
    r"(?:\w*Stop|(?:Pre|Post)ToolUse\S*|UserPromptSubmit|SessionStart\S*|TeammateIdle|TaskCompleted) hook [a-z ]+:"
    r"|(?:Operation|Execution) stopped by (?:\w+ )?hook|UserPromptSubmit operation blocked by hook:"
    r"|This session is being continued from a previous conversation"
    r"|Caveat: The messages below were generated|Base directory for this skill:"
)
_PLAN = re.compile(r"Implement the following plan:\n.*read the full transcript at:", re.DOTALL)
_PLAN_FEEDBACK = "\nUser feedback on this plan:"
_REFUSAL = re.compile(
    r"(?:Error: )?(?:The user doesn.t want to|Permission for this tool use was denied)[^\n]*?[Tt]he user said:\s*"
)
_AFTER_REFUSAL = re.compile(r"\n\s*Note: The user's next message may contain")
_COMMAND = re.compile(r"/[\w:-]+(?: |\Z)")
_TYPED_AT_THE_PROMPT = ("thinkingMetadata", "permissionMode")


def content_of(entry: dict[str, Any]) -> Any:
    places = (("message", "content"), ("message", "parts"), ("attachment", "prompt"), ("content",))
    return next((content for place in places if (content := dig(entry, *place)) is not None), None)


def is_result(entry: dict[str, Any]) -> bool:
    return "toolUseResult" in entry or bool(_results(entry))


def typed(entry: dict[str, Any], left_out: LeftOut) -> str:
    if _origin(entry) not in (None, "human"):
        left_out.add("machine_text")
        return ""
    parts = [_typed_part(part, entry, left_out) for part in text_parts(content_of(entry), left_out)]
    return joined([joined(parts), *_answers(entry), *_refusals(entry)])


def _origin(entry: dict[str, Any]) -> object:
    """Who wrote the line, where it says so."""
    if dig(entry, "attachment", "commandMode") not in (None, "prompt") or dig(entry, "attachment", "isMeta"):
        return "program"
    if entry.get("promptSource") == "system" or entry.get("subtype") in ("notification", "cron"):
        return "program"
    return dig(entry, "origin", "kind") or dig(entry, "attachment", "origin", "kind")


def _typed_part(part: str, entry: dict[str, Any], left_out: LeftOut) -> str:
    text = _INTERRUPTION.sub("", without_spans(part, _INJECTED_TAGS).strip())
    if text.startswith("<command-args>"):
        text = re.sub("</?command-args>", "", text)
    elif entry.get("planContent") or _PLAN.match(text):
        text = text.partition(_PLAN_FEEDBACK)[2]
    elif _BY_THE_PROGRAM.match(text) or (entry.get("type") == "queue-operation" and _COMMAND.match(text)):
        text = ""
    elif (
        (tag := wrapping_tag(text))
        and not _origin(entry)
        and not any(key in entry for key in _TYPED_AT_THE_PROMPT)
    ):
        left_out.not_understood(f"a user's line that is all within <{tag}>, as programs write")
        return ""
    left_out.add("machine_text", text != part.strip())
    return text


def _results(entry: dict[str, Any]) -> list[dict[str, Any]]:
    blocks = dig(entry, "message", "content")
    return (
        [block for block in blocks if dig(block, "type") == "tool_result"] if isinstance(blocks, list) else []
    )


def _result_text(result: dict[str, Any]) -> str:
    return joined(text_parts(result.get("content"), LeftOut()))


def _refusals(entry: dict[str, Any]) -> Iterator[str]:
    """What a person types when refusing a tool call reaches the model as that tool's error."""
    for result in _results(entry):
        if result.get("is_error") is not False and (refusal := _REFUSAL.match(text := _result_text(result))):
            words = _AFTER_REFUSAL.split(without_spans(text[refusal.end() :], _INJECTED_TAGS))[0].strip()
            if not words.startswith("The user wants to clarify"):  # A button's text.
                yield words


def _answers(entry: dict[str, Any]) -> list[str]:
    """What a person chose in AskUserQuestion is logged only as a tool's result."""
    answers = dig(entry, "toolUseResult", "answers")
    if isinstance(answers, dict):
        return [f"{question} {answer}" for question, answer in answers.items()]
    answered = [
        text
        for text in map(_result_text, _results(entry))
        if text.startswith("User has answered your question")
    ]
    return [" ".join(pair) for text in answered for pair in re.findall(r'"([^"]+)"="([^"]+)"', text)]

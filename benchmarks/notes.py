"""nDCG@5 over Obsidian's help pages in English and Russian, with and without an agent's fields."""

import json
import math
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.reporting import interval, print_lanes, search_arguments, searched_store
from erstwhile import Memory

MODELS = {"en": "all-MiniLM-L6-v2", "ru": "paraphrase-multilingual-MiniLM-L12-v2"}
Query = dict[str, Any]


def ndcg(paths: Sequence[str | None], query: Query) -> float:
    gains = dict.fromkeys(query["partial"], 0.5) | dict.fromkeys(query["relevant"], 1.0)
    gains = {unicodedata.normalize("NFC", path): gain for path, gain in gains.items()}

    def discounted(values: Sequence[float]) -> float:
        return sum(value / math.log2(rank + 2) for rank, value in enumerate(values[:5]))

    found = [gains.get(path or "", 0) for path in dict.fromkeys(paths)]
    return discounted(found) / discounted(sorted(gains.values(), reverse=True))


def load(data: Path) -> dict[str, list[Query]]:
    return {
        file.stem: [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]
        for file in sorted(data.glob("??-*.jsonl"))
    }


def scores(
    memory: Memory, name: str, queries: list[Query], *, agent: bool, rerank: bool = False
) -> list[float]:
    def paths(query: Query) -> list[str | None]:
        fields = query["agent"] if agent else {}
        return [
            hit.sources[0].path
            for hit in memory.query(query["query"], namespace=name[:2], rerank=rerank, **fields)
        ]

    return [ndcg(paths(query), query) for query in queries]


def main() -> None:
    arguments = search_arguments(
        __doc__, "a folder with the vaults en/ and ru/ and query files such as en-base.jsonl"
    ).parse_args()
    sets = load(arguments.data)
    with searched_store(arguments) as store:
        for language in sorted({name[:2] for name in sets}):
            with Memory(**store, embedding_model=MODELS[language]) as memory:
                memory.add_collection("help", arguments.data / language, namespace=language)
        with Memory(**store) as memory:  # Each namespace keeps the model that it was embedded with.

            def run(name: str, *, agent: bool = False) -> list[float]:
                return scores(memory, name, sets[name], agent=agent, rerank=arguments.rerank)

            plain = {name: run(name) for name in sets}
            for name in sets:
                helped = interval(run(name, agent=True))
                print(f"{name:<10} n={len(sets[name])}  {interval(plain[name])}  with agent fields {helped}")
            if arguments.lanes:
                pooled = [score for name in sets for score in plain[name]]
                print_lanes(pooled, lambda: [score for name in sets for score in run(name)])


if __name__ == "__main__":
    main()

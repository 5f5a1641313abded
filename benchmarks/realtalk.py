"""Recall@10 on REALTALK: weeks of real people's messages."""

from benchmarks import recall


def main() -> None:
    recall.run(__doc__, "realtalk.jsonl.gz: a conversation a line", recall.load_lines)


if __name__ == "__main__":
    main()

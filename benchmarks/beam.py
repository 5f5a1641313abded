"""Recall@10 on BEAM's long chats with an assistant, and whether a new value comes before the old one."""

from benchmarks import recall


def main() -> None:
    recall.run(__doc__, "beam.jsonl.gz: a conversation a line", recall.load_lines)


if __name__ == "__main__":
    main()

"""Recall@10 on BEAM's long chats with an assistant, and whether a new value comes before the old one."""

from benchmarks import recall

if __name__ == "__main__":
    recall.run(__doc__, "beam.jsonl.gz: a conversation a line", recall.load_lines)

"""What a piece of work has spent on a model."""

import threading
from dataclasses import dataclass, field


@dataclass
class Meter:
    """Counts one piece of work's model calls, and lets its owner call it off."""

    stop: threading.Event = field(default_factory=threading.Event)
    calls: int = 0
    tokens: int = 0
    cost: float = 0  # US dollars. A model with no known price adds nothing.

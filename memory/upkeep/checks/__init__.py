"""What the doctor looks for in a namespace's rows. Each fault comes with its mend."""

from collections.abc import Callable

from erstwhile.store.database import Tx

Fault = tuple[str, Callable[[Tx], object]]

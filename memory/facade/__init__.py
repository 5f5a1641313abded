"""`Memory`, the one way in. Its methods are grouped by job, one group to a module.

They import the heavier parts when called, so that a process pays only for what it uses.
"""

from erstwhile.facade.capturing import Capturing
from erstwhile.facade.editing import Editing
from erstwhile.facade.entities import Entities
from erstwhile.facade.keys import Keys
from erstwhile.facade.overviews import Overviews
from erstwhile.facade.recalling import Recalling
from erstwhile.facade.upkeep import Upkeep


class Memory(Capturing, Recalling, Overviews, Entities, Editing, Upkeep, Keys):
    """A store of conversations, the facts found in them, and notes. It is safe to share between threads.

    `home` is the data folder. `model` names a litellm model; without one, the built-in extractor runs and
    nothing leaves the machine. `extractor` takes the place of both. With `auto_process`, a thread extracts facts
    until the memory is closed. Any other setting may be given by keyword.

    Omitting `namespace` means the global namespace alone. Only upkeep that returns nobody's text (process,
    sync, reindex, status, doctor and the lists of namespaces, collections and keys) then covers the store.
    """

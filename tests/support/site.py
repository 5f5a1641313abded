"""The store behind a served page, as one namespace sees it."""

from urllib.parse import urlencode


class Site:
    """Has Memory's methods, with the namespace filled in."""

    def __init__(self, url, memory, model, namespace):
        self.url, self.memory, self.model, self.namespace = url, memory, model, namespace

    def __getattr__(self, method):
        return lambda *values, **options: getattr(self.memory, method)(
            *values, namespace=self.namespace, **options
        )

    def at(self, path, **query):
        return f"{self.url}{path}?{urlencode({'namespace': self.namespace} | query)}"

    def hears(self, text, when, session="call", speaker="Maya", **fact):
        """A fact with its quote in a turn, with no extraction."""
        self.add_turn(session, "user", f"Listen. {text} Agreed?", timestamp=when, speaker=speaker)
        return self.remember(text, quote=text, session_id=session, **fact)

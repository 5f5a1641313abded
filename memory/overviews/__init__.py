"""Views compiled in code from facts: actions, changes, the brief and recaps. None calls a model."""

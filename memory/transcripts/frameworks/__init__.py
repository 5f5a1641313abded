"""Lists of messages, as model APIs, frameworks and tracers write them."""

"""A made-up client. Its hooks are a script that is all ours, and its list of servers has a shape of its own."""

TITLE = "Quill"

"""Finding secrets in text. A finder is a module that takes a Text and yields the spans of what it found."""

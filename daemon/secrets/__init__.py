"""Finding secrets in text. A finder takes a Text that holds one of its cues, and yields the spans of what it found."""

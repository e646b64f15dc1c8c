"""`cgctl`, the operator's command."""

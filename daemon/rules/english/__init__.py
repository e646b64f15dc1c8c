"""The one reader of rules in English, for instruction files and for prompts."""

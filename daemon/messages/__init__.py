"""The wording of briefs and nudges."""

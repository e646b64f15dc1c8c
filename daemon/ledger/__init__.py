"""The one record of what a session has edited, and of what has run since."""

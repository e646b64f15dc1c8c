"""The one parser of shell commands. It knows nothing of events or secrets."""

"""The model that reads a prompt: a task, a follow-up or a complaint."""

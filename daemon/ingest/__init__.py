"""From a client's payload and facts on disk to requests for the engine, live or played back."""

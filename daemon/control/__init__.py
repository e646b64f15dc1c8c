"""The control socket as its callers see it: the client, and the requests and replies."""

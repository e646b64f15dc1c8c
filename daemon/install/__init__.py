"""Putting Context Graph into the clients and the service manager, taking it out again, and examining it."""

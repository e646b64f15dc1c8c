"""Putting Context Graph into the clients and the service manager, taking it out again, and examining it.

Nothing here knows a client. Each client's package has an `Installer`.
"""

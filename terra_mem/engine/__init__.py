"""Turns an event into a reply. Start at `handlers.HANDLERS`, then read `policy.decide`."""

"""What a session is told at its start: the memory that matters most, and where work stood.

Enter at `compose.compose_briefing`. `turn_notes` has the handlers that keep each turn.
"""

"""Sources of spans: the timers that a program has of its own. They need no torch."""

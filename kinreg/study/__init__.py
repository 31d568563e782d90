"""A whole study: its settings, the orchestrator that runs it, and its saved results."""

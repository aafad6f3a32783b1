"""Get an AI agent's work checked before anyone acts on it."""

"""The decks of the lectures, made from `slides/` and the chapters."""

"""Helpers that keep drawing and timing out of the chapters' way. They change with the book."""

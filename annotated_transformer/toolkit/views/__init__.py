"""Showing attention, training curves and a run's progress."""

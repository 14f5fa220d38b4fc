"""Homework: making an assignment from chapters, and marking what is handed in."""

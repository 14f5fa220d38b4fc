"""Running a trained model on ids, within what it can take."""

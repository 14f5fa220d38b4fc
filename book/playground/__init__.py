"""The page that runs the shipped models in a browser."""

"""The Sphinx builds of both editions."""

"""Files, devices, terminals and optional libraries."""

"""What surrounds the training loop: the run's folder, its checkpoints, its display, its processes."""

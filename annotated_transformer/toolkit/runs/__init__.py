"""What surrounds the training loop: the run's folder, checkpoints, display and processes."""

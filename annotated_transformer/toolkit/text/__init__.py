"""What happens to text around the model. `pipeline.py` has the order of the steps."""

"""What happens to text around the model: normalising, segmenting, joining and warnings."""

"""From motion capture and captions to training batches."""

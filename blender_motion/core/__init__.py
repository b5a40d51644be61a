"""What the add-on and the backend share. NumPy only."""

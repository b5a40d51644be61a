"""Between the model's body and any humanoid rig. NumPy only."""

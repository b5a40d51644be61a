"""MoRAE: Motion-JEPA, the compact tokenizer on its features, and the flow in that latent space."""

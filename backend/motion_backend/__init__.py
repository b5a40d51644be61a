"""Motion diffusion models, their training and the process that serves them. Never imports bpy."""

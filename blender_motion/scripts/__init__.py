"""What build.py runs in headless Blender. These are not part of the zip."""

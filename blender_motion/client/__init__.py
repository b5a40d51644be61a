"""The backend process and its environment."""

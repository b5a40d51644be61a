"""The one error that users see."""


class MotionError(Exception):
    """Something that a user can put right. The message gives the cause and the remedy."""

"""The settings in which the supplement's statements are checked."""

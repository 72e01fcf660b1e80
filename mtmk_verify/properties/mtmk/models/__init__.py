"""The settings in which the appendix's statements are checked."""

"""The problems that an audit tries, and their form in users' files."""

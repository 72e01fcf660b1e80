"""The trusted core: terms, the facts that are known about them, and the rules that prove a goal."""

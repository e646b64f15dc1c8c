"""A module for each group of commands. `SECTIONS` in `cgctl/main.py` lists them."""

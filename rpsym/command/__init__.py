"""The `rpsym` command. This process stays light and in control; workers run the scripts and the checker."""

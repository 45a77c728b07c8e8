"""One thin module a subcommand. Heavy imports stay inside the functions, so that `--help` is quick."""

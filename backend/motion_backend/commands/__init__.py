"""What the subcommands of `motion-backend` do. Each module has a `run(options)`."""

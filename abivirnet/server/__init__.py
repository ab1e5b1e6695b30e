"""The web server of `abivirnet serve`. It needs the `serve` extra."""

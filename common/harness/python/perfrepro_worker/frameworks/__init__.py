"""What the harness does for each framework that it knows, one framework to a file."""

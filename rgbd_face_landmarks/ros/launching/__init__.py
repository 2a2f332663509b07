"""What the launch files start. Only actions.py imports `launch`: every decision is a plain function."""

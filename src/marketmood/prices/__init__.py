"""Reading price files as they were downloaded."""

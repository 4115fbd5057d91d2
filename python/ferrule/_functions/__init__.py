"""What the decorators make for the CPU, and the functions that compiled code can be given."""

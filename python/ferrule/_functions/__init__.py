"""What decorators make for the CPU, and what else compiled code can call."""

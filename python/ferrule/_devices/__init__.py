"""Devices and their arrays, whatever their kind."""

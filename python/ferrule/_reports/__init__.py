"""What `explain` and `inspect_types` show."""

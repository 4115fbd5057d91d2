"""Python's side of a compilation: options, specialisations, overloads, the cache and errors."""

"""The classes of types. `ferrule.types` gives their names, and loads the rarer ones on first use."""

"""How compiled functions are pickled. `ferrule._stored` has the names that pickles use."""

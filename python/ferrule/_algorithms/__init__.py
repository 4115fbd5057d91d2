"""What is behind `ferrule.algorithms`. The loops themselves are in the prelude."""

"""What the numerical code shares: the types of its arrays, and compiling its loops."""

"""The manual's pictures. Each function draws the file of its name."""

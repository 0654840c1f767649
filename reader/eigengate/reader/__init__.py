"""What runs at a door: its camera, its card reader, and the panel or relay that opens it."""

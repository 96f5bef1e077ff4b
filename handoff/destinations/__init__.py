"""What a destination is, and the connection that the bundled ones share."""
